"""Types of column that take the same values, and give the same answers, in every database."""

import json
from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, String, Text, TypeDecorator

# SQLite counts by itself only in a column that is called INTEGER, which there has 64 bits.
SERIAL = BigInteger().with_variant(Integer(), "sqlite")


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
