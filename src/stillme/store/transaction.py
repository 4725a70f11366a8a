"""A transaction, and the header row that each one begins by reading."""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import lru_cache
from itertools import batched
from typing import Any, Literal

from sqlalchemy import Connection, CursorResult, Executable, delete, select

from stillme.errors import DamageError
from stillme.records import Settings
from stillme.store import schema
from stillme.store.clock import Clock
from stillme.store.codec import Codec


def _new_stamp() -> int:
    return secrets.randbits(63)


@dataclass
class Header:
    """Changes to it are saved when a writing transaction commits."""

    settings: str  # JSON
    signature: str  # the model and its preprocessing
    length: int | None  # of a vector; unknown for an external model until the first
    state: str = "{}"  # JSON: the policy's arrays, by name
    calibration: str = "{}"  # JSON, likewise
    lock: str = ""
    epoch: int = 0  # rises when an index must be loaded afresh
    revision: int = 0  # rises when an index must catch up
    stamp: int = field(default_factory=_new_stamp)  # drawn afresh for each revision
    updated_revision: int = -1  # the revision that the last update left
    seen_through: int = 0  # the last sighting that an update saw
    last_person: int = 0
    last_face: int = 0
    last_sighting: int = 0
    last_event: int = 0
    last_update: int = 0
    scrub_after: float | None = None  # when to clear deleted data out of the files
    scrubbed_at: float = 0.0
    clock: float = 0.0  # these three are the `Clock` as the last writer read it
    clock_offset: float = 0.0
    leapt_at: float | None = None
    last_entry: int = 0  # of the audit log
    uid: str = field(default_factory=lambda: secrets.token_hex(8))
    backup_at: float | None = None  # set in a backup, until it is restored or accepted
    updated_at: float | None = None  # when an update last ran, whether or not it changed anything
    profiled_revision: int = -1  # the revision that the stored profiles show; -1 for none

    @property
    def stored_clock(self) -> Clock:
        return Clock(self.clock, self.clock_offset, self.leapt_at)

    @property
    def parsed_settings(self) -> Settings:
        return _parse_settings(self.settings)


READ_HEADER = select(*(schema.header.c[each.name] for each in fields(Header)))
LOCK_HEADER = READ_HEADER.with_for_update()


@dataclass
class Transaction:
    connection: Connection
    header: Header
    codec: Codec
    writes: bool
    began: float  # by `perf_counter`, before it saw anything
    clock: Clock

    @property
    def now(self) -> float:
        return self.clock.now

    @property
    def settings(self) -> Settings:
        return self.header.parsed_settings

    def run(self, statement: Executable, parameters: Any = None) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def tuples(self, statement: Executable, parameters: Any) -> Sequence[Any]:
        """The driver's own rows, which for a whole gallery's faces take half the time."""
        with self.run(statement, parameters) as result:
            return result.cursor.fetchall()

    def run_each(self, statement: Executable, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)

    def new_ids(
        self, kind: Literal["person", "face", "sighting", "event", "update", "entry"], count: int
    ) -> range:
        last = getattr(self.header, f"last_{kind}")
        setattr(self.header, f"last_{kind}", last + count)
        return range(last + 1, last + count + 1)

    def next_revision(self) -> int:
        self.header.revision += 1
        self.header.stamp = _new_stamp()
        return self.header.revision

    def reload_indexes(self, *, same_faces: bool = False) -> None:
        """Stored profiles go too, unless any change to people's faces is in the log of changes."""
        if not same_faces:
            self.run(delete(schema.profiles))
            self.header.profiled_revision = -1
        self.header.epoch += 1
        self.next_revision()


@lru_cache(maxsize=16)
def _parse_settings(stored: str) -> Settings:
    try:
        return Settings(**json.loads(stored))
    except (TypeError, ValueError) as error:
        raise DamageError(
            f"the gallery's settings are damaged ({error}): restore a backup"
        ) from None


def dump_settings(settings: Settings) -> str:
    return json.dumps(vars(settings))


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def moment_or_none(seconds: float | None) -> datetime | None:
    return None if seconds is None else moment(seconds)


def batches(values: Sequence[Any], size: int = 5000) -> Iterator[Sequence[Any]]:
    """Short enough for an IN list in either database."""
    return batched(values, size, strict=False)
