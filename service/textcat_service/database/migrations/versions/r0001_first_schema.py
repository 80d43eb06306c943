"""Models, versions, jobs, examples and traffic."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_BYTEWISE = sa.String().with_variant(sa.String(collation="C"), "postgresql")
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("name", _BYTEWISE),
        sa.Column("active_version", sa.Integer),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_models"),
    )
    op.create_table(
        "versions",
        sa.Column("name", _BYTEWISE),
        sa.Column("version", sa.Integer),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("method", sa.String, nullable=False),
        sa.Column("labels", sa.Text, nullable=False),
        sa.Column("multi_label", sa.Boolean, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("report", sa.Text),
        sa.Column("warnings", sa.Text, nullable=False),
        sa.Column("recipe", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", "version", name="pk_versions"),
        sa.ForeignKeyConstraint(["name"], ["models.name"], name="fk_versions_name"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", _BYTEWISE),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("model", _BYTEWISE),
        sa.Column("version", sa.Integer),
        sa.Column("parameters", sa.Text, nullable=False),
        sa.Column("input_digest", sa.String),
        sa.Column("model_digest", sa.String),
        sa.Column("output_digest", sa.String),
        sa.Column("stage", sa.String),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("warnings", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("interruptions", sa.Integer, nullable=False),
        sa.Column("lease", sa.String),
        sa.Column("lease_expires_at", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("finished_at", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_index("ix_jobs_status", "jobs", ["status"])
    op.create_index("ix_jobs_created_at", "jobs", ["created_at"])
    op.create_table(
        "examples",
        sa.Column("number", _SERIAL),
        sa.Column("name", _BYTEWISE, nullable=False),
        sa.Column("key", _BYTEWISE, nullable=False),
        sa.Column("key_digest", sa.LargeBinary, nullable=False),
        sa.Column("id_is_integer", sa.Boolean, nullable=False),
        sa.Column("role", sa.String, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("renamed_in", sa.Text, nullable=False),
        sa.Column("posted_at", sa.Double),
        sa.Column("text_digest", sa.LargeBinary, nullable=False),
        sa.Column("text", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_examples"),
        sa.ForeignKeyConstraint(["name"], ["models.name"], name="fk_examples_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_examples_key", "examples", ["key_digest"])
    op.create_index("ix_examples_number", "examples", ["name", "number"])
    op.create_index("ix_examples_text", "examples", ["text_digest"])
    op.create_table(
        "scrubs",
        sa.Column("number", _SERIAL),
        sa.PrimaryKeyConstraint("number", name="pk_scrubs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "traffic",
        sa.Column("name", _BYTEWISE),
        sa.Column("version", sa.Integer),
        sa.Column("hour", sa.Integer),
        sa.Column("counts", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", "version", "hour", name="pk_traffic"),
    )
    identity = op.create_table(
        "identity", sa.Column("id", sa.String), sa.PrimaryKeyConstraint("id", name="pk_identity")
    )
    op.bulk_insert(identity, [{"id": uuid.uuid4().hex}])
    if op.get_bind().dialect.name == "postgresql":
        # The planner's statistics quote sample values, which would outlive an erasure.
        op.execute("ALTER TABLE examples ALTER text SET STATISTICS 0")
        op.execute("ALTER TABLE jobs ALTER result SET STATISTICS 0")
