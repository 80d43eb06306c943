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
# A row for each deletion whose bytes may still lie in the database's files.
scrubs = Table(
    "scrubs", metadata, Column("number", SERIAL, primary_key=True), sqlite_autoincrement=True
)
# One row, by which a shared store knows its own database from another.
identity = Table("identity", metadata, Column("id", String, primary_key=True))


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
    Column("recipe", JsonText, nullable=False),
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
    Column("model_digest", String),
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

examples = Table(
    "examples",
    metadata,
    Column("number", SERIAL, primary_key=True),
    Column("name", AnyString, ForeignKey("models.name"), nullable=False),
    Column("key", AnyString, nullable=False),
    # An id can be longer than an entry of PostgreSQL's indexes.
    Column("key_digest", LargeBinary, nullable=False),
    Column("id_is_integer", Boolean, nullable=False),
    Column("role", String, nullable=False),
    Column("label", JsonText, nullable=False),
    Column("renamed_in", JsonText, nullable=False),
    Column("posted_at", Double),
    Column("text_digest", LargeBinary, nullable=False),
    Column("text", LargeBinary, nullable=False),
    Index("ix_examples_key", "key_digest"),
    Index("ix_examples_number", "name", "number"),
    Index("ix_examples_text", "text_digest"),
    sqlite_autoincrement=True,
)


# What each version answered in each hour.
traffic = Table(
    "traffic",
    metadata,
    Column("name", AnyString, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("hour", Integer, primary_key=True),
    Column("counts", JsonText, nullable=False),
)
