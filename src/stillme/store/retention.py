"""Everything that keeps the database from growing with time."""

import time

import numpy as np
from sqlalchemy import ColumnElement, Table, delete, exists, func, select, update

from stillme.matching.protocol import NOBODY
from stillme.matching.vectors import ranks_within
from stillme.records import Integers, Settings
from stillme.store import faces, schema, sightings, states
from stillme.store.clock import DAY
from stillme.store.schema import Standing, audit, events, steps, updates
from stillme.store.transaction import Transaction

MAX_UPDATES = 500
MAX_REJECTED = 50  # faces a person, besides those that `undo` can still reach
_BUFFER_BYTES = 2**28  # of vectors: an update holds them all in memory
_TRIMS_A_BUFFER = 50
_STRANGERS_SHARE = 0.25  # of a source's room; they are the evidence for its threshold
_UPDATE_STORED = func.coalesce(updates.c.stored_at, updates.c.at)


def buffer_size(tx: Transaction) -> int:
    return min(tx.settings.max_sightings, _BUFFER_BYTES // (4 * (tx.header.length or 1)))


def least_deserving(sources: Integers, subjects: Integers, count: int) -> Integers:
    """Which rows, newest first, to delete, so that sources and their people keep equal shares."""
    position = np.arange(len(sources), dtype=np.float64)
    pairs, group = np.unique(sources * (subjects.max() + 2) + subjects + 1, return_inverse=True)
    people_at_source = np.bincount(pairs // (subjects.max() + 2))[sources]
    weight = np.where(subjects == NOBODY, np.maximum(people_at_source * _STRANGERS_SHARE, 1), 1)
    in_source = ranks_within(sources, -ranks_within(group, -position) / weight)
    return np.lexsort((position, in_source))[len(sources) - count :]


def _room_to_trim_to(size: int, last: int, added: int | None) -> int | None:
    """Trimming goes in strides, so that for most additions there is nothing to do."""
    stride = max(1, size // _TRIMS_A_BUFFER)
    room = size - stride + 1
    return room if last > room and (added is None or last % stride < added) else None


def trim_buffer(tx: Transaction, added: int | None = None) -> None:
    if room := _room_to_trim_to(buffer_size(tx), tx.header.last_sighting, added):
        table = schema.sightings
        query = select(table.c.id, table.c.source, sightings.SUBJECT).order_by(table.c.id.desc())
        if len(rows := tx.run(query).all()) > room:
            ids, names, subjects = map(np.array, zip(*rows, strict=True))
            sources = np.unique(names, return_inverse=True)[1]
            sightings.remove(tx, ids[least_deserving(sources, subjects, len(rows) - room)].tolist())


def trim_feed(tx: Transaction, added: int | None = None) -> None:
    """Delete from the busiest sources: their events without a face first, then their oldest."""
    if not (room := _room_to_trim_to(tx.settings.max_events, tx.header.last_event, added)):
        return
    query = select(events.c.source, func.count()).group_by(events.c.source)
    quietest_first = tx.run(query.order_by(func.count(), func.max(events.c.id))).all()
    faceless_first = (func.coalesce(events.c.refusal, "") != "no face", events.c.id)
    for place, (source, count) in enumerate(quietest_first):
        kept = min(count, room // (len(quietest_first) - place))
        room -= kept
        if count > kept:
            theirs = select(events.c.id).where(events.c.source == source).correlate(None)
            surplus = theirs.order_by(*faceless_first).limit(count - kept)
            tx.run(delete(events).where(events.c.id.in_(surplus)))


def trim_history(tx: Transaction) -> None:
    """`undo` reaches as far back as sightings do."""
    header = tx.header
    passed = updates.c.last_sighting < header.last_sighting - buffer_size(tx)
    surplus = updates.c.id <= header.last_update - MAX_UPDATES
    tx.run(delete(updates).where(passed | surplus | (sightings.expiry(tx) > _UPDATE_STORED)))
    remove_leftovers(tx)


def remove_leftovers(tx: Transaction) -> None:
    """Faces and arrays that nothing can bring back or be excluded by."""
    columns = schema.faces.c
    in_buffer = exists().where(schema.sightings.c.id == columns.sighting_id)
    spent = (columns.standing == Standing.DROPPED) | (
        (columns.standing == Standing.UNDONE) & ~in_buffer
    )
    unrecorded = ~exists().where(steps.c.face_id == columns.id)
    tx.run(delete(schema.faces).where(faces.SET_ASIDE, spent, unrecorded))
    age = func.row_number().over(partition_by=columns.person_id, order_by=columns.id.desc())
    rejected = select(columns.id, age.label("age")).where(
        faces.SET_ASIDE, columns.standing == Standing.REJECTED, unrecorded
    )
    ranked = rejected.subquery()
    faces.remove(tx, tx.run(select(ranked.c.id).where(ranked.c.age > MAX_REJECTED)).scalars().all())
    states.remove_unused(tx)


def _oldest_event_kept(tx: Transaction) -> float:
    return tx.now - tx.settings.event_days * DAY if tx.settings.event_days else np.inf


def _oldest_entry_kept(tx: Transaction) -> float:
    return tx.now - tx.settings.audit_days * DAY


def _crop_expired(tx: Transaction) -> ColumnElement[bool]:
    return (schema.sightings.c.crop_until <= tx.now) & schema.sightings.c.crop.is_not(None)


def anything_expired(tx: Transaction) -> bool:
    oldest = (
        (schema.sightings.c.stored_at, schema.sightings.c.stored_at, sightings.expiry(tx)),
        (_UPDATE_STORED, updates.c.id, sightings.expiry(tx)),
        (events.c.stored_at, events.c.id, _oldest_event_kept(tx)),
        (audit.c.stored_at, audit.c.id, _oldest_entry_kept(tx)),
    )
    if tx.run(select(exists().where(_crop_expired(tx)))).scalar():
        return True
    for column, order, limit in oldest:
        stored_at = tx.run(select(column).order_by(order).limit(1)).scalar()
        if stored_at is not None and stored_at < limit:
            return True
    return False


def expire(tx: Transaction) -> None:
    table = schema.sightings
    tx.run(delete(table).where(table.c.stored_at < sightings.expiry(tx)))
    tx.run(delete(events).where(events.c.stored_at < _oldest_event_kept(tx)))
    tx.run(update(table).where(_crop_expired(tx)).values(crop=None))
    tx.run(delete(audit).where(audit.c.stored_at < _oldest_entry_kept(tx)))
    trim_history(tx)
    # Something expires every minute at a busy site, and rewriting the file makes writers wait.
    if tx.header.scrub_after is None:
        tx.header.scrub_after = max(tx.now, min(tx.header.scrubbed_at, tx.now) + DAY)


def shorten(tx: Transaction, old: Settings) -> None:
    """Apply limits that were just lowered. A record is as old as the time that it shows."""
    new, now = tx.settings, min(tx.now, time.time())
    for table, days, before in (
        (schema.sightings, new.sighting_days, old.sighting_days),
        (events, new.event_days, old.event_days),
    ):
        if days < before:
            tx.run(delete(table).where(table.c.seen_at < now - days * DAY))
    if (new.max_sightings, new.max_events) != (old.max_sightings, old.max_events):
        trim_buffer(tx)
        trim_feed(tx)
    if new.max_sightings < old.max_sightings:
        trim_history(tx)
    if anything_expired(tx):
        expire(tx)


def census(tx: Transaction) -> dict[str, int]:
    """How much there is of each thing that a setting limits."""

    def count(table: Table, *conditions: ColumnElement[bool]) -> int:
        return int(tx.run(select(func.count()).select_from(table).where(*conditions)).scalar_one())

    seen = schema.sightings
    return {
        "faces": faces.count(tx),
        "crops": count(schema.crops) + count(seen, seen.c.crop.is_not(None)),
        "sightings": count(seen),
        "events": count(events),
        "updates": count(updates),
        "audit_entries": count(audit),
    }


def purge(tx: Transaction) -> int:
    """Empty the buffer, and with it the history, which holds copies of sightings."""
    removed = tx.run(delete(schema.sightings)).rowcount
    tx.run(delete(updates))
    remove_leftovers(tx)
    tx.reload_indexes(same_faces=True)
    erase_soon(tx)
    return removed


def erase_soon(tx: Transaction) -> None:
    """Ask for the files to be scrubbed now; after a crash, whoever opens them next does it."""
    tx.header.scrub_after = tx.now
