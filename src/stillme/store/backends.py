"""The few things that SQLite and PostgreSQL do differently, and how SQLite does them."""

import os
import sqlite3
import threading
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import Connection, Engine, create_engine
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import QueuePool, StaticPool

from stillme.errors import NotFoundError, StorageError
from stillme.store.postgres import Postgres

_WAIT = 600  # seconds that a writer waits for its turn
_SMALLEST_PAGE = 512  # bytes; SQLite would take a file of one byte for an empty database


class Backend(Protocol):
    engine: Engine
    label: str  # for messages: never holds a password
    file: Path | None

    def turn(self, *, write: bool) -> AbstractContextManager[Any]:
        """Held around a transaction by the threads of one process."""

    def begin(
        self, connection: Connection, *, write: bool, durable: bool = True
    ) -> AbstractContextManager[Any]:
        """Begin a transaction. The result is held for as long as that lasts."""

    def require_writable(self) -> None:
        """Raise, within a few seconds, if writers are stuck behind another server."""

    def lock_schema(self, connection: Connection) -> None: ...

    def adopt(self) -> None:
        """Set the database up for use, once it is known to be a gallery or empty."""

    def updating(self) -> AbstractContextManager[Any]:
        """Held for the whole of an update, so that no work is done twice."""

    def scrub(self, *, rewrite: bool) -> bool:
        """Clear deleted data out of the files. False if a reader kept some of it alive."""


def connect(location: str, *, create: bool) -> Backend:
    if location.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        return Postgres(location)
    if "://" in location:
        raise StorageError("a gallery is a file, ':memory:' or a postgresql:// URL")
    return Sqlite(location, create=create)


def create_private(path: Path) -> None:
    """An empty file that only its owner can read. SQLite gives its log the same mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)


class Sqlite:
    def __init__(self, location: str, *, create: bool) -> None:
        self.label, self._in_memory = location, location == ":memory:"
        self._path = location if self._in_memory else Path(location).expanduser().absolute()
        self.file = path = self._path if isinstance(self._path, Path) else None
        if path is not None:
            if path.is_dir():
                raise StorageError(f"{location} is a folder, not a gallery")
            if path.exists() and 0 < path.stat().st_size < _SMALLEST_PAGE:
                raise StorageError(f"{location} is not a stillme gallery")
            if not create and not path.exists():
                raise NotFoundError(f"there is no gallery at {location}: enrol somebody first")
            if create and not (path.exists() and path.stat().st_size):
                create_private(path)
        self._writer, self._updater = threading.RLock(), threading.Lock()
        pool: dict[str, Any] = {"poolclass": QueuePool, "max_overflow": -1, "pool_use_lifo": True}
        self.engine = create_engine(
            "sqlite://",
            creator=self._connect,
            hide_parameters=True,
            **{"poolclass": StaticPool} if self._in_memory else pool,
        )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            os.fspath(self._path), timeout=_WAIT, isolation_level=None, check_same_thread=False
        )
        # Deleted data is overwritten, and none of it reaches a temporary file.
        for pragma in ("foreign_keys=ON", "secure_delete=ON", "temp_store=MEMORY"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("PRAGMA journal_size_limit=8388608")
        connection.execute("PRAGMA fullfsync=ON")  # macOS's fsync stops at the drive's cache
        return connection

    def turn(self, *, write: bool) -> AbstractContextManager[Any]:
        return self._writer if write or self._in_memory else nullcontext()

    def begin(
        self, connection: Connection, *, write: bool, durable: bool = True
    ) -> AbstractContextManager[Any]:
        if write and connection.info.get("durable") != durable:
            connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            connection.info["durable"] = durable
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        return nullcontext()

    def require_writable(self) -> None:
        """A file has no other server to send requests to."""

    def lock_schema(self, connection: Connection) -> None:
        """BEGIN IMMEDIATE has done it."""

    def adopt(self) -> None:
        # Changing the journal mode does not wait for a lock, as other statements do.
        deadline = time.monotonic() + _WAIT
        while True:
            try:
                with self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                return
            except OperationalError as error:
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def updating(self) -> AbstractContextManager[Any]:
        return self._updater

    def scrub(self, *, rewrite: bool) -> bool:
        with self._writer, self.engine.connect() as connection:
            if rewrite:  # moving rows between pages leaves copies that secure_delete misses
                connection.exec_driver_sql("VACUUM")
            # Writers queue behind the checkpoint, so it does not wait long for a reader.
            connection.exec_driver_sql(f"PRAGMA busy_timeout={30_000 if rewrite else 200}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_WAIT * 1000}")
