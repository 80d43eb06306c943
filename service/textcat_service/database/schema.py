"""The tables. A change here needs a migration; a test compares the two.

Times are seconds since the epoch, by the database's clock.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Table,
)

# SQLite's migrations can alter only the constraints that have names.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

# A row outlives its model's deletion, so that a name and a number never mean two models.
models = Table(
    "models",
    metadata,
    Column("name", String, primary_key=True),
    Column("active_version", Integer),
    Column("last_version", Integer, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("name", String, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("digest", String, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("method", String, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("multi_label", Boolean, nullable=False),
    Column("options", JSON, nullable=False),
    Column("report", JSON),
    Column("warnings", JSON, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("model", String),
    Column("version", Integer),
    Column("parameters", JSON, nullable=False),
    Column("input_digest", String),
    Column("model_digest", String),
    Column("output_digest", String),
    Column("stage", String),
    Column("progress", Double, nullable=False),
    Column("result", JSON),
    Column("warnings", JSON, nullable=False),
    Column("error", JSON),
    Column("interruptions", Integer, nullable=False),
    Column("lease", String),
    Column("lease_expires_at", Double),
    Column("created_at", Double, nullable=False, index=True),
    Column("finished_at", Double),
)
