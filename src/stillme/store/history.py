"""Rows of recorded updates and their steps."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from stillme.records import Change, Update
from stillme.store import people
from stillme.store.faces import Step
from stillme.store.schema import Standing, steps, updates
from stillme.store.transaction import Transaction, batches, moment

_STEP_COLUMNS = ("person_id", "face_id", "sighting_id", "before", "after", "reason")


def record(
    tx: Transaction,
    kind: str,
    taken: Sequence[Step],
    before: Mapping[str, str],
    sightings: int = 0,
    notes: Sequence[str] = (),
) -> Update:
    (update_id,) = tx.new_ids("update", 1)
    row = {
        "id": update_id,
        "at": time.time(),
        "stored_at": tx.now,
        "kind": kind,
        "sightings": sightings,
        "undone": False,
        "notes": json.dumps(notes) if notes else None,
    }
    kept = {"last_sighting": tx.header.last_sighting, **before}
    tx.run(insert(updates), row | kept)
    rows = [
        {"update_id": update_id, "position": n, **dict(zip(_STEP_COLUMNS, step, strict=True))}
        for n, step in enumerate(taken)
    ]
    tx.run_each(insert(steps), rows)
    return explain(tx, row, taken)


def explain(tx: Transaction, row: Mapping[Any, Any], taken: Sequence[Step]) -> Update:
    names = people.names(tx, [step.person for step in taken])
    learned, dropped, held, reserved = [], [], [], []
    for step in taken:
        change = Change(names[step.person], step.reason, step.sighting, step.face)
        if step.after is None:
            held.append(change)
        elif step.after == Standing.TEMPLATE:
            learned.append(change)
        elif (step.before, step.after) == (None, Standing.RESERVE):
            reserved.append(change)
        else:
            dropped.append(change)
    at, changes = moment(row["at"]), (tuple(learned), tuple(dropped), tuple(held))
    notes = tuple(json.loads(row["notes"] or "[]"))
    return Update(
        row["id"],
        at,
        row["kind"],
        row["sightings"],
        *changes,
        row["undone"],
        tuple(reserved),
        notes,
    )


def steps_of(
    tx: Transaction, ids: Sequence[int], person: int | None = None
) -> dict[int, list[Step]]:
    query = select(steps.c.update_id, *steps.c[_STEP_COLUMNS]).order_by(*steps.primary_key)
    if person is not None:
        query = query.where(steps.c.person_id == person)
    found = defaultdict(list)
    for batch in batches(ids):
        for update_id, *step in tx.run(query.where(steps.c.update_id.in_(batch))):
            found[update_id].append(Step(*step))
    return found


def _concerning(person: int | None) -> list[ColumnElement[bool]]:
    theirs = select(steps.c.update_id).where(steps.c.person_id == person)
    return [] if person is None else [updates.c.id.in_(theirs)]


def count(tx: Transaction, person: int | None) -> int:
    return int(tx.run(select(func.count(updates.c.id)).where(*_concerning(person))).scalar_one())


def describe(tx: Transaction, person: int | None, limit: int | None, offset: int) -> list[Update]:
    query = select(updates).order_by(updates.c.id.desc()).limit(limit).offset(offset)
    rows = tx.run(query.where(*_concerning(person))).mappings().all()
    taken = steps_of(tx, [row["id"] for row in rows], person)
    return [explain(tx, row, taken[row["id"]]) for row in rows]


def newest_standing(tx: Transaction) -> Mapping[Any, Any] | None:
    """The newest update that has not been undone."""
    query = select(updates).where(~updates.c.undone).order_by(updates.c.id.desc()).limit(1)
    return tx.run(query).mappings().first()


def mark_undone(tx: Transaction, update_id: int) -> None:
    values = {"undone": True, "state_before": None, "calibration_before": None}
    tx.run(update(updates).where(updates.c.id == update_id).values(values))


def find(tx: Transaction, update_id: int) -> Mapping[Any, Any] | None:
    return tx.run(select(updates).where(updates.c.id == update_id)).mappings().first()


def _later_on_its_faces(update_id: int) -> ColumnElement[bool]:
    own = steps.alias()
    its_faces = select(own.c.face_id).where(own.c.update_id == update_id)
    return (steps.c.update_id > update_id) & steps.c.face_id.in_(its_faces)


def ruled_again(tx: Transaction, update_id: int) -> int | None:
    """The newest later ruling that stands and that moved one of this one's faces."""
    rulings = select(func.max(updates.c.id)).where(updates.c.kind != "update", ~updates.c.undone)
    later = select(steps.c.update_id).where(_later_on_its_faces(update_id))
    return tx.run(rulings.where(updates.c.id.in_(later))).scalar()


def drop_later_steps(tx: Transaction, update_id: int) -> None:
    """So that undoing a later update does not move this one's faces back."""
    tx.run(delete(steps).where(_later_on_its_faces(update_id)))
