"""The tables. A change here needs a migration; a test compares the two.

Times are seconds since the epoch, by the database's clock.
"""

import json
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    true,
)

# SQLite counts by itself only in a column that is called INTEGER, which there has 64 bits.
SERIAL = BigInteger().with_variant(Integer(), "sqlite")
# SQLite's migrations can alter only the constraints that have names.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


class AnyString(TypeDecorator[str]):
    """A client's string, escaped to ASCII since it may hold a NUL or half of a surrogate pair."""

    impl = String().with_variant(String(collation="C"), "postgresql")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else value.encode("unicode_escape").decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else value.encode().decode("unicode_escape")


class JsonText(TypeDecorator[Any]):
    """JSON as plain text. PostgreSQL's own types refuse NaN, and SQLite's rounds long integers."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


# A row outlives its model's deletion, so that a name and a number never mean two models.
models = Table(
    "models",
    metadata,
    Column("name", AnyString, primary_key=True),
    Column("active_version", Integer),
    Column("last_version", Integer, nullable=False),
    Column("last_example", BigInteger, nullable=False, server_default="0"),
    Column("renamings", JsonText, nullable=False, server_default="{}"),
)

versions = Table(
    "versions",
    metadata,
    Column("name", AnyString, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("digest", String, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("method", String, nullable=False),
    Column("labels", JsonText, nullable=False),
    Column("multi_label", Boolean, nullable=False),
    Column("options", JsonText, nullable=False),
    Column("report", JsonText),
    Column("warnings", JsonText, nullable=False),
    Column("given_options", JsonText, nullable=False),
    Column("naming", JsonText, nullable=False, server_default="{}"),
    Column("fields", JsonText, nullable=False, server_default="[]"),
    Column("descriptions", JsonText, nullable=False, server_default="{}"),
    Column("origin", JsonText),
    Column("figures", JsonText),
    Column("promoted", Boolean, nullable=False, server_default=true()),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", AnyString, primary_key=True),
    Column("kind", String, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("model", AnyString),
    Column("version", Integer),
    Column("parameters", JsonText, nullable=False),
    Column("input_digest", String),
    Column("version_digest", String),
    Column("output_digest", String),
    Column("stage", String),
    Column("progress", Double, nullable=False),
    Column("result", JsonText),
    Column("warnings", JsonText, nullable=False),
    Column("error", JsonText),
    Column("interruptions", Integer, nullable=False),
    Column("lease", String),
    Column("lease_expires_at", Double),
    Column("created_at", Double, nullable=False, index=True),
    Column("finished_at", Double),
)

# The files that hold a model's uploaded examples, its pool, and the pool's embeddings. What was
# posted since is in the next three.
datasets = Table(
    "datasets",
    metadata,
    Column("name", AnyString, ForeignKey("models.name"), primary_key=True),
    Column("role", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("rows", BigInteger, nullable=False),
    # An example's number is this plus its number in the file.
    Column("numbered_from", BigInteger, nullable=False),
    Column("identities", JsonText, nullable=False),
)

corrections = Table(
    "corrections",
    metadata,
    Column("name", AnyString, ForeignKey("models.name"), primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("id", JsonText, nullable=False),
    Column("id_digest", BigInteger, nullable=False, index=True),
    Column("text", LargeBinary, nullable=False),
    Column("text_digest", BigInteger, nullable=False),
    # It relabels an uploaded row, and is an example itself only once that upload is replaced.
    Column("in_upload", Boolean, nullable=False),
    Column("posted_at", Double, nullable=False),
    Column("role", String, nullable=False, server_default="correction"),
    Column("time", String),
    Column("row_group", Text),
    Column("fields", Text),
    Index("ix_corrections_text_digest", "text_digest", "number"),
)

# The label that was last posted for a text, which every training row with that text then has.
posted_labels = Table(
    "posted_labels",
    metadata,
    Column("name", AnyString, ForeignKey("models.name"), primary_key=True),
    Column("text_digest", BigInteger, primary_key=True, autoincrement=False),
    Column("label", JsonText, nullable=False),
    Column("identities", JsonText, nullable=False),
)

# Uploaded rows whose id has been posted with another text. `number` is that in the file.
replaced_rows = Table(
    "replaced_rows",
    metadata,
    Column("name", AnyString, ForeignKey("models.name"), primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("text_digest", BigInteger, nullable=False, index=True),
)

# The examples whose label a person has looked at.
reviews = Table(
    "reviews",
    metadata,
    Column("name", AnyString, ForeignKey("models.name"), primary_key=True),
    Column("id_digest", BigInteger, primary_key=True, autoincrement=False),
    Column("id", JsonText, nullable=False),
    Column("text_digest", BigInteger, nullable=False),
)

# Each blob that holds texts, and the index of those texts. The row is written before the blob.
holdings = Table(
    "holdings",
    metadata,
    Column("digest", String, primary_key=True),
    # Empty if it is not known what the blob holds, which then counts as holding every text.
    Column("index_digest", String, primary_key=True),
    Column("created_at", Double, nullable=False),
)

erasures = Table(
    "erasures",
    metadata,
    Column("number", SERIAL, primary_key=True),
    Column("name", AnyString, nullable=False),
    Column("id_digest", BigInteger, nullable=False),
    Column("text_digest", BigInteger, nullable=False),
    Column("finished_at", Double),
    sqlite_autoincrement=True,
)

# What each request with an Idempotency-Key made: a job's id or a version's number.
idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", AnyString, primary_key=True),
    Column("fingerprint", String, nullable=False),
    Column("made", JsonText, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
)

# A row for each deletion whose bytes may still lie in the database's files.
scrubs = Table(
    "scrubs", metadata, Column("number", SERIAL, primary_key=True), sqlite_autoincrement=True
)
# One row, by which a shared store knows its own database from another.
identity = Table("identity", metadata, Column("id", String, primary_key=True))

# What each version answered in each hour.
traffic = Table(
    "traffic",
    metadata,
    Column("name", AnyString, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("hour", Integer, primary_key=True),
    Column("counts", JsonText, nullable=False),
)
