"""All that is particular to PostgreSQL. Writers take turns at one advisory lock."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from psycopg import errors
from sqlalchemy import URL, Connection, Engine, exc
from sqlalchemy.ext.compiler import compiles

from textcat_service.database.connection import Database, Now
from textcat_service.database.postgres_driver import pooled_engine
from textcat_service.problems import OutageError, ServiceError

_LOCK = int.from_bytes(b"tcat")
_TURN_SECONDS = 60
_SILENCE_SECONDS = 15
_POOL_SECONDS = 5

# Settings last for the transaction only, so that a pooler may share the session.
_TRY_LOCK = f"""
    SELECT pg_try_advisory_xact_lock({_LOCK}),
        set_config('lock_timeout', %(turn)s, true),
        set_config('idle_in_transaction_session_timeout', %(silence)s, true)
"""
# The server's own timeout misses a client that froze halfway through sending a batch.
_END_SILENT_HOLDER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, {_LOCK}, 1) AND granted
        AND datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
        AND state_change < clock_timestamp() - %(silence)s::interval
"""

# No statement of ours is to blame. The last three are a standby, or a restore under way.
_OUTAGES = (
    errors.OperationalError,
    errors.IdleInTransactionSessionTimeout,
    errors.ReadOnlySqlTransaction,
    errors.InsufficientPrivilege,
    errors.UndefinedTable,
)


class PostgresDatabase(Database):
    def __init__(self, url: URL) -> None:
        self._url = url
        # Two pools, so that writers who wait for their turn leave connections for the rest.
        self._writers = pooled_engine(
            url,
            pool_size=1,
            max_overflow=3,
            pool_timeout=_TURN_SECONDS,
            # A snapshot would date from before the wait for the lock.
            isolation_level="READ COMMITTED",
        )
        self._readers = pooled_engine(
            url,
            pool_size=4,
            max_overflow=6,
            pool_timeout=_POOL_SECONDS,
            isolation_level="REPEATABLE READ",
        )
        self._statements = self._readers.execution_options(isolation_level="AUTOCOMMIT")

    def __reduce__(self) -> tuple[type[Database], tuple[URL]]:
        return PostgresDatabase, (self._url,)

    def reading(self) -> AbstractContextManager[Connection]:
        return _transaction(self._readers)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        limits = {"turn": f"{_TURN_SECONDS}s", "silence": f"{_SILENCE_SECONDS}s"}
        with _transaction(self._writers) as connection:
            if not connection.exec_driver_sql(_TRY_LOCK, limits).scalar():
                connection.exec_driver_sql(_END_SILENT_HOLDER, limits)
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
            yield connection

    def touching(self) -> AbstractContextManager[Connection]:
        return _transaction(self._statements)

    def restore_reserve(self) -> None:
        """Do nothing: the disk belongs to the PostgreSQL server."""

    def close(self) -> None:
        self._writers.dispose()
        self._readers.dispose()

    def _vacuum(self) -> None:
        """Free the dead rows' space. VACUUM FULL would rewrite the files, but stop all readers."""
        with _transaction(self._statements) as connection:
            connection.exec_driver_sql("VACUUM (TRUNCATE false) corrections, jobs")


@compiles(Now, "postgresql")
def _now(*_: object, **__: object) -> str:
    # now() is when the transaction began, which may be long before it got the lock.
    return "date_part('epoch', clock_timestamp())"


@contextmanager
def _transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except exc.TimeoutError as error:
        raise _unavailable("all connections to it are busy") from error
    except exc.DBAPIError as error:
        if isinstance(error.orig, errors.DiskFull):
            detail = "The database's disk is full. Free some space, and try again."
            raise ServiceError(507, detail) from error
        if isinstance(error.orig, errors.LockNotAvailable):
            raise _unavailable(f"another write has held it for {_TURN_SECONDS} seconds") from error
        if error.connection_invalidated or isinstance(error.orig, _OUTAGES):
            raise _unavailable(_reason(error)) from error
        raise


def _reason(error: exc.DBAPIError) -> str:
    """Return the error's reason without the server's address, which clients must not learn."""
    return str(error.orig).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:")


def _unavailable(reason: str) -> OutageError:
    return OutageError(f"The database is unavailable: {reason.strip(' .')}.")
