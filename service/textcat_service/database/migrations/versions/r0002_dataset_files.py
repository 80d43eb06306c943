"""Uploads move from the table `examples` into dataset files, and labels get identities.

All of it is one transaction. Files that a kill leaves behind are named by nothing, and get pruned.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from textcat import Corpus, TextcatError
from textcat.hosting import InputFile, listed, read_stages, texts_in_file
from textcat_service.blobs import BlobStore, DamagedBlobError
from textcat_service.datasets.dataset import (
    Dataset,
    Extras,
    NewRow,
    decode_text,
    index_of,
    write_dataset,
)
from textcat_service.datasets.naming import Identities, Naming, flatten
from textcat_service.datasets.text_index import cell_digests, id_digest, text_digest, write_index

revision = "0002"
down_revision = "0001"

_BYTEWISE = sa.String().with_variant(sa.String(collation="C"), "postgresql")
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_BATCH_ROWS = 1000

Chain = tuple[int, ...]
"""The versions whose label maps were in force, in order."""


def upgrade() -> None:
    is_postgresql = op.get_bind().dialect.name == "postgresql"
    if is_postgresql:  # Writing a large file keeps the transaction silent for a while.
        op.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
    tables = _create_tables()
    mover = _Mover(tables)
    for (name,) in _run("SELECT name FROM models").all():
        mover.move_model(name)
    for job in _run("SELECT * FROM jobs").all():
        mover.move_job(job)
    if _run("SELECT name FROM models UNION SELECT id FROM jobs").first():
        mover.record_leftovers()
    if _run("SELECT number FROM examples LIMIT 1").first():
        op.execute("INSERT INTO scrubs DEFAULT VALUES")
    op.drop_table("examples")
    # Without these two columns a 0.1.0 that still runs can classify, but can neither add a version
    # nor prune: it would take the dataset files for unused, and delete them.
    op.execute("ALTER TABLE versions RENAME COLUMN recipe TO given_options")
    op.execute("ALTER TABLE jobs RENAME COLUMN model_digest TO version_digest")
    if is_postgresql:  # The planner's statistics quote values, which would outlive an erasure.
        for column in "text", "row_group", "fields":
            op.execute(f"ALTER TABLE corrections ALTER {column} SET STATISTICS 0")


def _create_tables() -> dict[str, sa.Table]:
    def table(name: str, key: list[str], /, **columns: Any) -> tuple[str, sa.Table]:
        parts: list[Any] = [
            sa.Column(column, kind, nullable=False, autoincrement=False)
            for column, kind in columns.items()
        ]
        if key[0] == "name":
            parts.insert(0, sa.Column("name", _BYTEWISE))
            parts.append(sa.ForeignKeyConstraint(["name"], ["models.name"], name=f"fk_{name}_name"))
        return name, op.create_table(name, *parts, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"))

    big, text, string, real = sa.BigInteger, sa.Text, sa.String, sa.Double
    tables = [
        table(
            "datasets",
            ["name", "role"],
            role=string,
            digest=string,
            rows=big,
            numbered_from=big,
            identities=text,
        ),
        table(
            "corrections",
            ["name", "number"],
            number=big,
            id=text,
            id_digest=big,
            text=sa.LargeBinary,
            text_digest=big,
            in_upload=sa.Boolean,
            posted_at=real,
        ),
        table(
            "posted_labels", ["name", "text_digest"], text_digest=big, label=text, identities=text
        ),
        table("reviews", ["name", "id_digest"], id_digest=big, id=text, text_digest=big),
        table("replaced_rows", ["name", "number"], number=big, text_digest=big),
        table(
            "holdings",
            ["digest", "index_digest"],
            digest=string,
            index_digest=string,
            created_at=real,
        ),
        table(
            "idempotency_keys",
            ["key"],
            key=_BYTEWISE,
            fingerprint=string,
            made=text,
            created_at=real,
        ),
    ]
    op.create_table(
        "erasures",
        sa.Column("number", _SERIAL),
        sa.Column("name", _BYTEWISE, nullable=False),
        sa.Column("id_digest", big, nullable=False),
        sa.Column("text_digest", big, nullable=False),
        sa.Column("finished_at", real),
        sa.PrimaryKeyConstraint("number", name="pk_erasures"),
        sqlite_autoincrement=True,
    )
    for name, *columns in (
        ("corrections", "id_digest"),
        ("corrections", "text_digest", "number"),
        ("replaced_rows", "text_digest"),
        ("idempotency_keys", "created_at"),
    ):
        op.create_index(f"ix_{name}_{columns[0]}", name, columns)
    op.add_column("models", sa.Column("last_example", big, nullable=False, server_default="0"))
    op.add_column("versions", sa.Column("naming", text, nullable=False, server_default="{}"))
    op.add_column(
        "corrections", sa.Column("role", string, nullable=False, server_default="correction")
    )
    op.add_column("corrections", sa.Column("time", string))
    op.add_column("corrections", sa.Column("row_group", text))
    op.add_column("corrections", sa.Column("fields", text))
    op.add_column("versions", sa.Column("fields", text, nullable=False, server_default="[]"))
    op.add_column("versions", sa.Column("descriptions", text, nullable=False, server_default="{}"))
    op.add_column("versions", sa.Column("origin", text))
    op.add_column("versions", sa.Column("figures", text))
    op.add_column(
        "versions", sa.Column("promoted", sa.Boolean, nullable=False, server_default=sa.true())
    )
    op.add_column("models", sa.Column("renamings", text, nullable=False, server_default="{}"))
    return dict(tables)


class _Mover:
    def __init__(self, tables: dict[str, sa.Table]) -> None:
        self._tables = tables
        self._recorded: set[tuple[str, str]] = set()

    def move_model(self, name: str) -> None:
        namings = _Namings(name)
        for version, recipe in namings.recipes.items():
            naming = namings.after(tuple(each["version"] for each in recipe["renamings"]))
            _run(
                "UPDATE versions SET recipe = :options, naming = :naming "
                "WHERE name = :name AND version = :version",
                options=json.dumps(recipe["options"]),
                naming=naming.model_dump_json(),
                name=name,
                version=version,
            )
        for role in ("representative", "validation"):
            self._move_upload(name, role, namings)
        self._move_posts(name, namings)
        # Clients page by these numbers, and the old table counted for all models together.
        last = "SELECT coalesce(max(number), 0) FROM examples"
        _run(f"UPDATE models SET last_example = ({last}) WHERE name = :name", name=name)

    def move_job(self, job: Any) -> None:
        """Rewrite a waiting job's documents as a dataset file, and index a scoring job's table."""
        if job.finished_at is not None:
            self._record(job.input_digest, "")
        digest = job.input_digest if job.finished_at is None else job.output_digest
        if digest is None:
            return
        with _blobs().staging() as staging:
            path = staging / "file"
            try:
                if job.kind == "score":
                    texts = list(cell_digests(_scored_texts(job, digest)))
                else:
                    dataset = _old_dataset(_blobs().fetch(digest))
            except (FileNotFoundError, ValueError, TextcatError, DamagedBlobError):
                # A job whose file is lost or damaged then fails by itself, as it would have.
                self._record(digest, "")
                return
            if job.kind == "score":
                write_index(index_of(path), texts)
            else:
                dataset.write(path)
                self._record(digest, "")
                digest = _blobs().put(path)
                _run("UPDATE jobs SET input_digest = :new WHERE id = :id", new=digest, id=job.id)
            self._record(digest, _blobs().put(index_of(path)))

    def record_leftovers(self) -> None:
        """Count the files that nothing names as holding any text, so that an erasure takes them."""
        models = _run("SELECT digest FROM versions UNION SELECT model_digest FROM jobs").scalars()
        known = {*models, *(digest for pair in self._recorded for digest in pair)}
        for digest in _blobs().digests() - known:
            self._record(digest, "")

    def _move_upload(self, name: str, role: str, namings: "_Namings") -> None:
        identities: Identities = {}
        count = 0

        def rows() -> Iterator[NewRow]:
            nonlocal count
            for row in _examples(name, f"role = '{role}'"):
                # A posted row's label is read from `posted_labels`, so the others go first.
                for label, own in namings.identify(row.label, row.renamed_in).items():
                    if row.posted_at is None or label not in identities:
                        identities[label] = own
                count += 1
                yield (
                    row.number,
                    _id(row),
                    row.number,
                    json.loads(row.label),
                    decode_text(bytes(row.text)),
                    Extras(),
                )

        if next(_examples(name, f"role = '{role}'"), None) is None:
            return
        with _blobs().staging() as staging:
            write_dataset(path := staging / "file", {role: rows()}, {})
            index, digest = _blobs().put(index_of(path)), _blobs().put(path)
        self._record(digest, index)
        row = {"role": role, "digest": digest, "rows": count, "numbered_from": 0}
        self._insert("datasets", [row | {"name": name, "identities": json.dumps(identities)}])

    def _move_posts(self, name: str, namings: "_Namings") -> None:
        latest: dict[int, Any] = {}
        for row in _examples(name, "posted_at IS NOT NULL"):
            digest = text_digest(decode_text(text := bytes(row.text)))
            if digest not in latest or latest[digest][0] <= row.posted_at:
                latest[digest] = row.posted_at, row.label, row.renamed_in
            correction = {
                "name": name,
                "number": row.number,
                "id": json.dumps(_id(row)),
                "id_digest": id_digest(_id(row)),
                "text": text,
                "text_digest": digest,
                "in_upload": row.role == "representative",
                "posted_at": row.posted_at,
            }
            self._insert("corrections", [correction])
        labels = [
            {"name": name, "text_digest": digest, "label": label}
            | {"identities": json.dumps(namings.identify(label, chain))}
            for digest, (_, label, chain) in latest.items()
        ]
        self._insert("posted_labels", labels)

    def _record(self, digest: str, index: str) -> None:
        if (digest, index) not in self._recorded:
            self._recorded.add((digest, index))
            row = {"digest": digest, "index_digest": index, "created_at": time.time()}
            self._insert("holdings", [row])

    def _insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        if rows:
            op.get_bind().execute(self._tables[table].insert(), rows)


class _Namings:
    """One model's namings, made by applying each version's label maps again in their order."""

    def __init__(self, name: str) -> None:
        stored = _run("SELECT version, recipe FROM versions WHERE name = :name", name=name)
        self.recipes = {version: json.loads(recipe) for version, recipe in stored}
        renamings = (each for recipe in self.recipes.values() for each in recipe["renamings"])
        self._maps = {each["version"]: each["changes"] for each in renamings}
        self._given: dict[Chain, set[Any]] = defaultdict(set)
        query = "SELECT DISTINCT label, renamed_in FROM examples WHERE name = :name"
        for label, chain in _run(query, name=name):
            self._given[tuple(json.loads(chain))].update(listed(json.loads(label)))
        self.after, self.identify = cache(self._after), cache(self._identify)

    def _after(self, chain: Chain) -> Naming:
        if not chain:
            return Naming()
        changes, before = self._maps.get(chain[-1], {}), self.after(chain[:-1])
        given = (self.after(chain[:n]).identify(self._given[chain[:n]]) for n in range(len(chain)))
        in_use = {each for identities in given for each in flatten(identities)}
        return before.renamed(changes, in_use)

    def _identify(self, label: str, chain: str) -> Identities:
        return self.after(tuple(json.loads(chain))).identify(listed(json.loads(label)))


def _run(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _blobs() -> BlobStore:
    blobs: BlobStore = context.config.attributes["open_blobs"]()
    return blobs


def _examples(name: str, which: str) -> Iterator[Any]:
    query = f"SELECT * FROM examples WHERE name = :name AND {which} AND number > :after"
    after = 0
    while rows := _run(
        f"{query} ORDER BY number LIMIT {_BATCH_ROWS}", name=name, after=after
    ).all():
        yield from rows
        after = rows[-1].number


def _id(row: Any) -> str | int:
    key: str = row.key.encode().decode("unicode_escape")
    return int(key) if row.id_is_integer else key


def _old_dataset(path: Path) -> Dataset:
    stored = json.loads(path.read_bytes())
    corpus, validation = Corpus(**stored["corpus"]), stored["validation"]
    ids = stored["given_ids"] or corpus.ids or ()
    checks = validation and Corpus(**validation)
    return Dataset(corpus, checks, stored["label_map"], ids, stored["given_validation_ids"])


def _scored_texts(job: Any, digest: str) -> Iterable[str]:
    path, given = _blobs().fetch(digest), json.loads(job.parameters)["arguments"]
    if job.finished_at is None:
        file = InputFile(path, given["name"], given["sheet"], given.get("encoding"))
        trained_on = read_stages(_blobs().fetch(job.model_digest)).text_columns
        return texts_in_file(file, given["text"], trained_on)
    result = json.loads(job.result)
    return texts_in_file(InputFile(path, result["file"]["name"]), result["text_columns"], ())
