"""The PostgreSQL backend. Locks have timeouts, so that no server blocks the others for long."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, create_engine, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from stillme.errors import StorageError
from stillme.store import schema
from stillme.store.transaction import LOCK_HEADER

FROZEN_AFTER = 15.0  # seconds of silence, after which the database ends a writer's transaction
LONGEST_WAIT = 30.0  # seconds that a writer waits for its turn
BRIEF_WAIT = 3.0
_UPDATE_LOCK, _SCHEMA_LOCK = 0x5711_1301, 0x5711_1302
# For the transaction alone, so that they hold through a connection pooler.
_SET_LIMITS = text(
    "SELECT set_config('lock_timeout', :wait, true),"
    " set_config('idle_in_transaction_session_timeout', :silence, true),"
    " set_config('tcp_user_timeout', :silence, true)"
)
_FILE = text("SELECT pg_relation_filenode(CAST(:table AS regclass))")
_OLDER_READERS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    " AND backend_type IS DISTINCT FROM 'autovacuum worker'"
    " AND greatest(age(backend_xmin), age(backend_xid)) > age(CAST(:now AS xid))"
)
_CONNECTION = {  # a database that has vanished from the network is given up, too
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


class Postgres:
    file: Path | None = None

    def __init__(self, location: str) -> None:
        try:
            url = make_url(location)
            self.label = url.set(query={}).render_as_string(hide_password=True)
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                max_overflow=20,
                hide_parameters=True,
                connect_args={k: v for k, v in _CONNECTION.items() if k not in url.query},
            )
        except ArgumentError, ValueError:
            raise StorageError("the postgresql:// URL is not well formed") from None
        except ImportError:
            raise StorageError("PostgreSQL needs stillme's `postgres` extra") from None
        schema.prepare_for_postgres()

    def turn(self, *, write: bool) -> AbstractContextManager[Any]:
        return nullcontext()

    def begin(
        self, connection: Connection, *, write: bool, durable: bool = True
    ) -> AbstractContextManager[Any]:
        # A writer locks the header row, and from then on sees all that was committed.
        level = "READ COMMITTED" if write else "REPEATABLE READ"
        connection.execution_options(isolation_level=level)
        return _bounded(connection, LONGEST_WAIT) if write else nullcontext()

    def require_writable(self) -> None:
        with self.engine.connect() as connection, _bounded(connection, BRIEF_WAIT):
            connection.execute(LOCK_HEADER)

    def lock_schema(self, connection: Connection) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))

    def adopt(self) -> None:
        """Nothing to set."""

    @contextmanager
    def updating(self) -> Iterator[None]:
        """It waits for as long as another's update is alive, which holds up no other writer."""
        with self.engine.connect() as connection:
            with _bounded(connection, wait=0):
                connection.execute(select(func.pg_advisory_xact_lock(_UPDATE_LOCK)))
                yield
            with suppress(SQLAlchemyError):  # the update is saved, and a lost lock is released
                connection.rollback()

    def scrub(self, *, rewrite: bool) -> bool:
        """Rewrite each table and its indexes. The write-ahead log is beyond a client's reach."""
        if not rewrite:
            return True
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if not _older_readers_finish(connection):
                return False
            # Readers queue behind a rewrite that waits, so it does not wait long.
            connection.exec_driver_sql(f"SET lock_timeout = {round(BRIEF_WAIT * 1000)}")
            try:
                for table in schema.metadata.tables:
                    before = connection.scalar(_FILE, {"table": table})
                    # ANALYZE replaces the values that the planner has sampled.
                    connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {table}")
                    if connection.scalar(_FILE, {"table": table}) == before:
                        raise StorageError(f"only the owner of the table {table} may rewrite it")
            finally:
                connection.exec_driver_sql("RESET lock_timeout")
        return True


def _older_readers_finish(connection: Connection) -> bool:
    """A rewrite would copy every deleted row that an open snapshot can still see."""
    now = connection.scalar(text("SELECT pg_current_xact_id()::xid::text"))
    deadline = time.monotonic() + BRIEF_WAIT
    while connection.scalar(_OLDER_READERS, {"now": now}):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


@contextmanager
def _bounded(connection: Connection, wait: float) -> Iterator[None]:
    """Limit the transaction's waits (0: no limit), and have it ended if this process freezes.

    A heartbeat tells long work from a frozen process.
    """
    limits = {"wait": wait, "silence": FROZEN_AFTER}
    connection.execute(_SET_LIMITS, {name: str(round(s * 1000)) for name, s in limits.items()})
    driver: Any = connection.connection.driver_connection  # which threads may share
    done = threading.Event()

    def beat() -> None:
        while not done.wait(FROZEN_AFTER / 5):
            with suppress(driver.Error):  # the transaction's next statement reports it
                driver.execute("SELECT 1")

    (heart := threading.Thread(target=beat, name="stillme-heartbeat", daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        heart.join()
