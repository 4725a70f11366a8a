"""Opening a database, and running transactions on it."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, insert, select, update
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from stillme.errors import DamageError, NotFoundError, StorageError, UnknownOutcomeError
from stillme.store import audit, backends, copying, lineage, migrations, schema
from stillme.store.codec import ADVICE, Codec, new_codec, open_codec
from stillme.store.damage import is_corruption, log
from stillme.store.transaction import LOCK_HEADER, READ_HEADER, Header, Transaction

_SAVE_HEADER = update(schema.header)


class Store:
    """Writers take turns, across threads, processes and servers. Readers never wait."""

    def __init__(
        self,
        location: str,
        key: str,
        new: Callable[[], Header] | None = None,
        *,
        copy_of: Path | None = None,
    ) -> None:
        """Open a gallery. `new` makes the header of one that does not exist yet.

        With `copy_of`, ":memory:" is filled from that file, which is left as it is.
        """
        self._key, self._closed = key, False
        self._codecs: dict[str, Codec] = {}  # by lock: two are in use while the key changes
        try:
            self._backend = backends.connect(location, create=new is not None)
        except OSError as error:
            raise StorageError(f"cannot open {location}: {error.strerror}") from None
        self.label, self.file = self._backend.label, self._backend.file
        try:
            if copy_of is not None:
                self._load(copy_of)
            self._prepare(new)
        except BaseException:
            self.close()
            raise

    def _load(self, path: Path) -> None:
        self.label = str(path)
        if not path.is_file():
            raise NotFoundError(f"there is no backup at {path}")
        with (
            self._explained(),
            closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as file,
            self._backend.engine.connect() as connection,
        ):
            memory: Any = connection.connection.driver_connection
            file.backup(memory)
            if migrations.stored_version(connection, self.label) is None:
                raise StorageError(f"{path} is not a stillme gallery")
            if not connection.scalar(select(schema.header.c.lock)):
                self._key = ""  # it was taken before the gallery was encrypted

    def copy_of(self, backup: Path, key: str | None) -> Store:
        """A backup, in memory. It is opened with this gallery's key unless another is given."""
        return Store(":memory:", self._key if key is None else key, copy_of=backup)

    def _prepare(self, new: Callable[[], Header] | None) -> None:
        with self._begin(write=False) as connection:
            version = migrations.stored_version(connection, self.label)
        if version is None and new is None:
            raise NotFoundError(f"there is no gallery at {self.label}: enrol somebody first")
        with self._explained():
            self._backend.adopt()
        if version == migrations.known_versions()[-1]:
            return
        with self._begin(write=True) as connection:
            self._backend.lock_schema(connection)
            if migrations.stored_version(connection, self.label) is not None:
                migrations.upgrade(connection)
            elif new is not None:
                migrations.create(connection)
                row = vars(new()) | {"id": 1, "lock": self._new_codec(self._key).lock}
                connection.execute(insert(schema.header), row)
            connection.commit()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._closed:
            raise StorageError("the gallery is closed")
        try:
            yield
        except (SQLAlchemyError, sqlite3.DatabaseError) as error:
            # The first line only: the details that follow may quote a row.
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            if "not a database" in cause:
                raise StorageError(f"{self.label} is not a stillme gallery") from None
            if is_corruption(error):
                raise DamageError(f"{self.label} is damaged ({cause}): {ADVICE}") from None
            if "lock timeout" in cause:
                cause = "another process has kept it locked for too long"
            raise StorageError(f"cannot use the gallery at {self.label}: {cause}") from None

    @contextmanager
    def _begin(self, *, write: bool, durable: bool = True) -> Iterator[Connection]:
        backend = self._backend
        with (
            self._explained(),
            backend.turn(write=write),
            backend.engine.connect() as connection,
            backend.begin(connection, write=write, durable=durable),
        ):
            yield connection

    def _transaction(self, connection: Connection, *, write: bool) -> Transaction:
        began = time.perf_counter()
        header = Header(*connection.execute(LOCK_HEADER if write else READ_HEADER).one())
        if header.lock not in self._codecs:
            self._codecs[header.lock] = open_codec(self._key, header.lock)
        clock = header.stored_clock.at(time.time())
        return Transaction(connection, header, self._codecs[header.lock], write, began, clock)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view of the whole gallery."""
        with self._begin(write=False) as connection:
            yield self._transaction(connection, write=False)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Transaction]:
        """All or nothing. Without `durable` it survives a crash, but perhaps not a power cut."""
        with self._begin(write=True, durable=durable) as connection:
            transaction = self._transaction(connection, write=True)
            before = vars(transaction.header).copy()
            yield transaction
            header = transaction.header
            header.clock, header.clock_offset, header.leapt_at = transaction.clock
            if header.stamp != before["stamp"]:
                lineage.record(transaction, before["revision"], before["stamp"])
            if changed := {k: v for k, v in vars(header).items() if v != before[k]}:
                connection.execute(_SAVE_HEADER, changed)
            self._commit(connection)

    @contextmanager
    def rehearsal(self) -> Iterator[Transaction]:
        """Like `write`, but nothing is kept."""
        with self._begin(write=True) as connection:
            yield self._transaction(connection, write=True)

    def _commit(self, connection: Connection) -> None:
        try:
            connection.commit()
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            raise UnknownOutcomeError(
                f"the connection to {self.label} was lost while committing, "
                "so the change may or may not have been made"
            ) from None

    def require_ready(self) -> None:
        """Raise unless it can be read, and a writer would get its turn within a few seconds."""
        with self.read():
            pass
        with self._explained():
            self._backend.require_writable()

    @contextmanager
    def updating(self) -> Iterator[None]:
        lock: AbstractContextManager[object] = self._backend.updating()
        with self._explained(), lock:
            yield

    def _new_codec(self, key: str) -> Codec:
        codec = new_codec(key)
        self._codecs[codec.lock] = codec
        return codec

    def change_key(self, key: str) -> None:
        with self.write() as transaction:
            copying.reseal(transaction, codec := self._new_codec(key))
            audit.add(transaction, "encrypt" if key else "decrypt")
        self._key, self._codecs = key, {codec.lock: codec}
        self.scrub()

    def scrub(self) -> None:
        """Empty the log, and rewrite the files if that is due. It stays due until it is done.

        It follows a change that is committed, so a failure here is logged and never raised.
        """
        try:
            self._scrub()
        except (StorageError, MemoryError) as error:
            log.warning(
                "the change is saved, but erased data is still in the gallery's files (%s); "
                "clearing it is tried again whenever the gallery is used",
                str(error) or "out of memory",
            )

    def _scrub(self) -> None:
        with self.read() as transaction:
            due = transaction.header.scrub_after
        rewrite = due is not None and due <= transaction.now
        with self._explained():
            finished = self._backend.scrub(rewrite=rewrite)
        if rewrite and not finished:
            raise StorageError("a reader is still using it")
        if rewrite:
            with self.write() as transaction:
                if transaction.header.scrub_after == due:
                    transaction.header.scrub_after = None
                    transaction.header.scrubbed_at = transaction.now

    def close(self) -> None:
        self._closed = True
        self._backend.engine.dispose()
