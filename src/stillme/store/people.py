"""Rows of people."""

import json
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    and_,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    text,
    update,
)

from stillme.errors import UnknownPersonError
from stillme.records import Person
from stillme.records.text import clean_name, dump_details, name_key, search_key, search_words
from stillme.store import audit, erasures, schema
from stillme.store.schema import Standing, earlier_reviews, events, faces, people, sightings, steps
from stillme.store.transaction import Transaction, batches, moment, moment_or_none

_BY_KEYS = select(people.c.name_key, people.c.id, people.c.name).where(
    people.c.name_key.in_(bindparam("keys", expanding=True))
)
_BY_KEY = select(people.c.id, people.c.name).where(people.c.name_key == bindparam("key"))
_CHANGED = (
    select(people.c.id, people.c.name)
    .where(people.c.revision > bindparam("since"))
    .order_by(people.c.id + 0)  # `+ 0` keeps SQLite on the index of revisions
)
# The rejected face marks it, as that outlives the sighting and goes with an undo.
REJECTED_EVENT = exists().where(
    faces.c.sighting_id == events.c.sighting_id,
    faces.c.person_id == events.c.person_id,
    faces.c.standing == Standing.REJECTED,
)
BY_NAME = (people.c.search_key, people.c.name_key)
USUAL_TERMS = {"announced": True, "suspended": False, "ends_at": None, "erase_at": None}
_BARRED = select(*people.c["id", "suspended", "ends_at", "erase_at"]).where(
    text(schema.BARRED)  # spelled as in the partial index, or SQLite would not use it
)
_BARRED_SINCE = _BARRED.where(people.c.revision > bindparam("since"))
_ADD = insert(people)
_TOUCH = update(people).where(people.c.id.in_(bindparam("ids", expanding=True)))
_REVIEW_LINKS = ("vouched_id", "held_id", "confirmed_id")
SIGHTING_LINKS = ("claimed_id", "nearest_id", *_REVIEW_LINKS)
_SIGHTING_COLUMNS = (*sightings.c[SIGHTING_LINKS], *earlier_reviews.c[_REVIEW_LINKS])


def find(tx: Transaction, keys: Sequence[str]) -> dict[str, tuple[int, str]]:
    """The id and name for each key that somebody has."""
    rows = (row for batch in batches(keys) for row in tx.run(_BY_KEYS, {"keys": batch}))
    return {key: (person, name) for key, person, name in rows}


def require(tx: Transaction, name: str) -> tuple[int, str]:
    for person, spelling in tx.tuples(_BY_KEY, {"key": name_key(clean_name(name))}):
        return person, spelling
    raise UnknownPersonError(f"nobody is enrolled as {name!r}")


def names(tx: Transaction, ids: Collection[int | None]) -> dict[int, str]:
    query = select(people.c.id, people.c.name)
    wanted = [person for person in set(ids) if person is not None]
    return {
        person: name
        for batch in batches(wanted)
        for person, name in tx.run(query.where(people.c.id.in_(batch)))
    }


def changed_since(tx: Transaction, revision: int) -> Sequence[Any]:
    """Rows of id and name, by id."""
    return tx.run(_CHANGED, {"since": revision}).all()


def barred_since(tx: Transaction, revision: int) -> dict[int, float | None]:
    """Of those changed: from when each is refused, or None for one who is suspended."""
    return {
        row.id: None if row.suspended or row.erase_at is not None else row.ends_at
        for row in tx.run(_BARRED if revision < 0 else _BARRED_SINCE, {"since": revision})
    }


def unusual(row: Any) -> dict[str, Any]:
    return {name: row[name] for name, usual in USUAL_TERMS.items() if row[name] != usual}


def unusual_terms(tx: Transaction) -> dict[int, dict[str, Any]]:
    rows = tx.run(select(*people.c["id", *USUAL_TERMS])).mappings()
    return {row["id"]: terms for row in rows if (terms := unusual(row))}


def due_for_erasure(tx: Transaction) -> Sequence[int]:
    due = people.c.erase_at <= min(tx.now, time.time())
    return tx.run(select(people.c.id).where(due)).scalars().all()


def name_columns(name: str) -> dict[str, str]:
    return {"name": name, "name_key": name_key(name), "search_key": search_key(name)}


def add(tx: Transaction, new_names: Sequence[str]) -> range:
    ids = tx.new_ids("person", len(new_names))
    common = {"details": "{}", "created_at": time.time(), "revision": tx.header.revision + 1}
    rows = [
        {"id": person, **name_columns(name), **common}
        for person, name in zip(ids, new_names, strict=True)
    ]
    if rows:
        tx.next_revision()
        tx.run(_ADD, rows)
    return ids


def touch(tx: Transaction, ids: Collection[int], **values: Any) -> None:
    """Log that these people changed, for every index to follow."""
    for batch in batches(list(ids)):
        tx.run(_TOUCH, {"ids": batch, "revision": tx.next_revision(), **values})


def set_details(tx: Transaction, person: int, details: str) -> None:
    tx.run(_TOUCH, {"ids": [person], "details": details})


def add_details(
    tx: Transaction, more: Mapping[int, Mapping[str, Any]]
) -> list[tuple[int, dict[str, Any], dict[str, Any]]]:
    """Returns each person whom it changed, with their details before and after."""
    query, changes = select(people.c.id, people.c.details), []
    for batch in batches(list(more)):
        for person, stored in tx.run(query.where(people.c.id.in_(batch))).all():
            if (new := (old := json.loads(stored)) | dict(more[person])) != old:
                changes.append((person, {"details": old}, {"details": new}))
    rows = [{"person": p, "details": dump_details(new["details"])} for p, _, new in changes]
    tx.run_each(update(people).where(people.c.id == bindparam("person")), rows)
    return changes


def merge(tx: Transaction, source: int, target: int) -> None:
    links = [table.c.person_id for table in (faces, events, steps, schema.audit)]
    for column in (*links, *_SIGHTING_COLUMNS):
        tx.run(update(column.table).where(column == source).values({column.name: target}))
    remove(tx, [source], merged_into=target)


def remove(tx: Transaction, ids: Sequence[int], merged_into: int | None = None) -> None:
    """Their faces, crops, events and steps go with them, and no sighting names them any more."""
    erasures.note_people(tx, ids, merged_into)
    audit.anonymise(tx, ids)
    for batch in batches(ids):
        # What is left of the answer to a group photo is not that answer.
        shared = select(events.c.request).where(events.c.person_id.in_(batch)).correlate(None)
        tx.run(update(events).where(events.c.request.in_(shared)).values(request=None))
        tx.run(delete(events).where(events.c.person_id.in_(batch)))
        for column in _SIGHTING_COLUMNS:
            cleared = ("held_id", "held_reason", "usefulness") if column.name == "held_id" else ()
            values = dict.fromkeys(cleared or [column.name])
            tx.run(update(column.table).where(column.in_(batch)).values(values))
        tx.run(delete(people).where(people.c.id.in_(batch)))
    tx.reload_indexes()


def _matching(search: str) -> ColumnElement[bool]:
    words = (people.c.search_key.contains(word, autoescape=True) for word in search_words(search))
    return and_(*words)


def count(tx: Transaction, search: str = "") -> int:
    query = select(func.count()).select_from(people).where(_matching(search))
    return int(tx.run(query).scalar_one())


def describe(
    tx: Transaction,
    *,
    person: int | None = None,
    search: str = "",
    limit: int | None = None,
    offset: int = 0,
) -> list[Person]:
    def counted(*conditions: ColumnElement[bool]) -> Any:
        theirs = faces.c.person_id == people.c.id
        return select(func.count()).where(theirs, *conditions).scalar_subquery()

    in_use, enrolled = faces.c.standing == Standing.TEMPLATE, faces.c.origin == "enrolled"
    last_seen = select(func.max(events.c.seen_at)).where(
        events.c.person_id == people.c.id, events.c.accepted, ~REJECTED_EVENT
    )
    query = select(
        people,
        last_seen.scalar_subquery().label("last_seen"),
        counted(enrolled, faces.c.standing >= Standing.RESERVE).label("enrolled"),
        counted(in_use).label("templates"),
        counted(in_use, ~enrolled).label("learned"),
    ).where(_matching(search) if person is None else people.c.id == person)
    rows = tx.run(query.order_by(*BY_NAME).limit(limit).offset(offset))
    return [
        Person(
            id=row.id,
            name=row.name,
            details=json.loads(row.details),
            created_at=moment(row.created_at),
            enrolled=row.enrolled,
            templates=row.templates,
            learned=row.learned,
            last_seen=moment_or_none(row.last_seen),
            announced=row.announced,
            suspended=row.suspended,
            ends_at=moment_or_none(row.ends_at),
            erase_at=moment_or_none(row.erase_at),
        )
        for row in rows
    ]


def all_ids(tx: Transaction, limit: int | None = None) -> Sequence[int]:
    return tx.run(select(people.c.id).order_by(people.c.id).limit(limit)).scalars().all()
