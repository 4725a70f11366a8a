"""Reading the feed of decisions and the audit log."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from stillme.errors import InputError
from stillme.gallery.database import Database
from stillme.gallery.samples import checked_counts, seconds_or_none
from stillme.records import Attendance, AuditEntry, Event
from stillme.store import Transaction, audit, events, people, sources


class Logs:
    _db: Database

    @property
    def last_event(self) -> int:
        """The id of the newest event that there has been."""
        with self._db.read() as tx:
            return tx.header.last_event

    def events(
        self,
        after: int = 0,
        *,
        limit: int | None = None,
        offset: int = 0,
        newest_first: bool = False,
        by_time: bool = False,
        **only: Any,
    ) -> list[Event]:
        """Decisions with an id above `after`. Ids rise in the order of committing.

        They can be narrowed by `name`, `source`, `accepted`, an id to stay `before`, and the
        time of the visit: from `since`, and short of `until`. `by_time` sorts by that time.
        """
        checked_counts(limit, offset)
        with self._db.read() as tx:
            wanted = _filter(tx, after, **only)
            return events.describe(
                tx, wanted, limit, offset, newest_first=newest_first, by_time=by_time
            )

    def count_events(self, after: int = 0, **only: Any) -> int:
        with self._db.read() as tx:
            return events.count(tx, _filter(tx, after, **only))

    def attendance(
        self, day: date, zone: tzinfo | None = None, *, source: str | None = None
    ) -> list[Attendance]:
        """Everybody's accepted visits on a day of that time zone, or else the machine's.

        Rejected visits are left out.
        """
        if not isinstance(day, date) or not 1970 < day.year < 9999:
            raise InputError(f"expected a date between the years 1971 and 9998, not {day!r}")
        since, until = (
            datetime.combine(day + timedelta(days), time(), zone).astimezone() for days in (0, 1)
        )
        with self._db.read() as tx:
            wanted = _filter(tx, 0, since=since, until=until, source=source, accepted=True)
            return events.attendance(tx, wanted)

    def audit(
        self, *, name: str | None = None, before: int | None = None, limit: int | None = None
    ) -> list[AuditEntry]:
        """Who changed or exported what, newest first. `before` is an entry's id, for paging."""
        checked_counts(before, limit)
        with self._db.read() as tx:
            return audit.describe(tx, _person(tx, name), before, limit)


def _person(tx: Transaction, name: str | None) -> int | None:
    return None if name is None else people.require(tx, name)[0]


def _filter(
    tx: Transaction,
    after: int,
    *,
    before: int | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    name: str | None = None,
    source: str | None = None,
    accepted: bool | None = None,
) -> events.Filter:
    checked_counts(after, before)
    return events.Filter(
        after=after,
        before=before,
        since=seconds_or_none(since, "since"),
        until=seconds_or_none(until, "until"),
        person=_person(tx, name),
        source=source and sources.spelling(sources.by_key(tx), source),
        accepted=accepted,
    )
