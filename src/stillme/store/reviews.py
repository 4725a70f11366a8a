"""Where sightings stand in review: held, vouched for or ruled on, now and before each update."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from stillme.store.faces import Step
from stillme.store.schema import REVIEW_COLUMNS, earlier_reviews, sightings
from stillme.store.transaction import Transaction, batches

Review = dict[str, Any]  # values of REVIEW_COLUMNS
SETTLED: Review = dict.fromkeys(("held_id", "held_reason", "usefulness", "vouched_id"))

_CHANGE = update(sightings).where(sightings.c.id == bindparam("sighting"))
_AMEND = update(earlier_reviews).where(earlier_reviews.c.sighting_id == bindparam("sighting"))


def change(tx: Transaction, ids: Sequence[int], values: Review) -> dict[int, Review]:
    """Returns how each sighting that it changed stood before."""
    query = select(*sightings.c["id", *REVIEW_COLUMNS])
    before = {
        row["id"]: {name: row[name] for name in REVIEW_COLUMNS}
        for batch in batches(ids)
        for row in tx.run(query.where(sightings.c.id.in_(batch))).mappings()
        if any(row[name] != value for name, value in values.items())
    }
    tx.run_each(_CHANGE, [{"sighting": sighting, **values} for sighting in before])
    return before


def change_for_good(tx: Transaction, ids: Sequence[int], values: Review) -> None:
    """A change that is not in the history, so that no `undo` may reverse it."""
    for statement in (_CHANGE, _AMEND):
        tx.run_each(statement, [{"sighting": sighting, **values} for sighting in ids])


def hold(tx: Transaction, steps: Sequence[Step], usefulness: Sequence[float]) -> None:
    rows = [
        {"sighting": s.sighting, "held_id": s.person, "held_reason": s.reason, "usefulness": use}
        for s, use in zip(steps, usefulness, strict=True)
    ]
    # Whoever reviews it needs its picture, even if the source keeps strangers' only briefly.
    tx.run_each(_CHANGE, [row | {"crop_until": None} for row in rows])


def held(tx: Transaction, ids: Sequence[int]) -> list[int]:
    query = select(sightings.c.id).where(sightings.c.held_id.is_not(None))
    parts = (tx.run(query.where(sightings.c.id.in_(batch))) for batch in batches(ids))
    return [sighting for part in parts for sighting in part.scalars()]


def release(tx: Transaction, ids: Sequence[int]) -> None:
    """Reverse `hold`, unless a device has vouched for the sighting since."""
    unvouched = _CHANGE.where(sightings.c.vouched_id.is_(None))
    tx.run_each(unvouched, [{"sighting": sighting, **SETTLED} for sighting in ids])


def keep(tx: Transaction, update_id: int, before: Mapping[int, Review]) -> None:
    rows = [{"update_id": update_id, "sighting_id": s, **review} for s, review in before.items()]
    tx.run_each(insert(earlier_reviews), rows)


def bring_back(tx: Transaction, update_id: int) -> None:
    kept = earlier_reviews.c
    tx.run(
        update(sightings)
        .where(kept.update_id == update_id, kept.sighting_id == sightings.c.id)
        .values({name: kept[name] for name in REVIEW_COLUMNS})
    )
