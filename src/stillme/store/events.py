"""Rows of the feed of decisions."""

import json
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, bindparam, exists, func, insert, select, update

from stillme.records import Attendance, Box, Event, Match
from stillme.store import schema, sightings
from stillme.store.people import BY_NAME, REJECTED_EVENT
from stillme.store.schema import events, people
from stillme.store.transaction import Transaction, moment

_ADD = insert(events)
_NAMED = select(events, people.c.name).outerjoin(people, people.c.id == events.c.person_id)
_OF_REQUEST = _NAMED.where(events.c.request == bindparam("request")).order_by(events.c.id)


def add(
    tx: Transaction, decided: Sequence[tuple[int | None, Match]], common: dict[str, Any]
) -> None:
    """`common` holds the request's `kind`, `seen_at`, `source` and `request`."""
    rows = [
        {
            "id": event,
            "stored_at": tx.now,
            "person_id": person,
            "accepted": bool(match),
            "score": match.score,
            "threshold": match.threshold,
            "sighting_id": match.sighting,
            "reason": match.reason,
            "box": match.box and json.dumps([*map(int, match.box)]),
            "live": match.live,
            "refusal": match.refusal,
            **common,
        }
        for event, (person, match) in zip(tx.new_ids("event", len(decided)), decided, strict=True)
    ]
    tx.run_each(_ADD, rows)


def answers(tx: Transaction, request: str) -> list[Match]:
    """What a request was told the first time."""
    return [
        Match(
            person=row.name if row.accepted else None,
            score=row.score,
            threshold=row.threshold,
            box=row.box and Box(*json.loads(row.box)),
            sighting=row.sighting_id,
            reason=row.reason,
            live=row.live,
            refusal=row.refusal,
        )
        for row in tx.run(_OF_REQUEST, {"request": request})
    ]


def release(tx: Transaction, request: str) -> None:
    """Its events stay in the feed, but no longer answer for it."""
    tx.run(update(events).where(events.c.request == request).values(request=None))


@dataclass(frozen=True)
class Filter:
    """None stands for any."""

    after: int = 0  # ids
    before: int | None = None
    since: float | None = None  # the time of the visit
    until: float | None = None
    person: int | None = None
    source: str | None = None
    accepted: bool | None = None

    def conditions(self, *, by_time: bool = False) -> list[ColumnElement[bool]]:
        # `+ 0`: SQLite would search by id, and then sort the whole feed by time.
        ids = events.c.id + 0 if by_time else events.c.id
        tests = (
            (events.c.id, operator.gt, self.after or None),
            (ids, operator.lt, self.before),
            (events.c.seen_at, operator.ge, self.since),
            (events.c.seen_at, operator.lt, self.until),
            (events.c.person_id, operator.eq, self.person),
            (events.c.source, operator.eq, self.source),
            (events.c.accepted, operator.eq, self.accepted),
        )
        return [test(column, value) for column, test, value in tests if value is not None]


def count(tx: Transaction, wanted: Filter) -> int:
    return int(
        tx.run(select(func.count()).select_from(events).where(*wanted.conditions())).scalar_one()
    )


def attendance(tx: Transaction, wanted: Filter) -> list[Attendance]:
    seen_at = events.c.seen_at
    totals = select(events.c.person_id, func.count(), func.min(seen_at), func.max(seen_at))
    came = totals.where(*wanted.conditions(), ~REJECTED_EVENT).group_by(events.c.person_id)
    visits = {p: (count, moment(first), moment(last)) for p, count, first, last in tx.run(came)}
    everybody = tx.run(select(*people.c["name", "id", "created_at"]).order_by(*BY_NAME))
    found = []
    for name, person, added in everybody:
        times, first, last = visits.get(person, (0, None, None))
        found.append(Attendance(name, person, times, first, last, moment(added)))
    return found


def describe(
    tx: Transaction,
    wanted: Filter,
    limit: int | None,
    offset: int,
    *,
    newest_first: bool,
    by_time: bool,
) -> list[Event]:
    pictured = exists().where(schema.sightings.c.id == events.c.sighting_id, sightings.has_crop(tx))
    query = _NAMED.add_columns(
        people.c.announced, pictured.label("has_picture"), REJECTED_EVENT.label("rejected")
    )
    order = [events.c.seen_at, events.c.id] if by_time else [events.c.id]
    query = query.where(*wanted.conditions(by_time=by_time)).limit(limit).offset(offset)
    return [
        Event(
            id=row.id,
            at=moment(row.seen_at),
            kind=row.kind,
            person=row.name if row.accepted else None,
            claimed=row.name if row.kind == "verify" else None,
            accepted=row.accepted,
            score=row.score,
            threshold=row.threshold,
            source=row.source or None,
            sighting=row.sighting_id,
            reason=row.reason,
            live=row.live,
            refusal=row.refusal,
            person_id=row.person_id,
            about=row.name,
            announced=row.announced is not False,
            stored_at=moment(row.stored_at - tx.clock.offset),
            has_picture=row.has_picture,
            rejected=row.rejected,
        )
        for row in tx.run(query.order_by(*(c.desc() if newest_first else c for c in order)))
    ]
