"""Connections to PostgreSQL that never wait for ever, and are tried before each use."""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Dialect, Engine, create_engine, event
from sqlalchemy.exc import InvalidatePoolError

Result = TypeVar("Result")

_PING_SECONDS = 2
_STATEMENT_SECONDS = 300

# libpq's parameters, unless the URL has them.
_DEFAULTS = {
    "application_name": "textcat",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "keepalives_idle": "2",
    "keepalives_interval": "1",
    "keepalives_count": "3",
    "tcp_user_timeout": "5000",
}


def pooled_engine(url: URL, **options: Any) -> Engine:
    url = url.set(drivername="postgresql+psycopg", query=_DEFAULTS | dict(url.query))
    engine = create_engine(url, hide_parameters=True, **options)
    event.listen(engine, "do_connect", _connect)
    event.listen(engine, "checkout", _ping)
    return engine


class _ImpatientConnection(psycopg.Connection[Any]):
    """A connection that gives up on a silent server after `patience` seconds.

    TCP notices a server that has vanished, but not one that is frozen or behind a proxy.
    """

    patience: float = _STATEMENT_SECONDS
    is_new = True

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._within_patience(gen), *arguments, **options)

    def _within_patience(self, exchange: PQGen[Result]) -> PQGen[Result]:
        deadline = time.monotonic() + self.patience
        try:
            awaited = next(exchange)
            while (ready := (yield awaited)) or time.monotonic() < deadline:
                awaited = exchange.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        self.pgconn.finish()
        raise psycopg.OperationalError(f"no answer in {self.patience} seconds")


def _connect(
    _dialect: Dialect, _record: object, arguments: list[Any], options: dict[str, Any]
) -> _ImpatientConnection:
    # A prepared statement would keep a plan that was made when its table was empty.
    return _ImpatientConnection.connect(*arguments, **options, prepare_threshold=None)


def _ping(connection: _ImpatientConnection, *_: object) -> None:
    """Test a pooled connection before use.

    If it fails, the pool replaces all its connections, and the caller gets a new one.
    """
    if connection.is_new:
        connection.is_new = False
        return
    autocommit = connection.autocommit
    try:
        connection.autocommit, connection.patience = True, _PING_SECONDS
        connection.execute("")
        connection.autocommit, connection.patience = autocommit, _STATEMENT_SECONDS
    except psycopg.Error as error:
        raise InvalidatePoolError from error
