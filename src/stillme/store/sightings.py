"""Rows of the buffer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    case,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from stillme.errors import ConflictError, NotFoundError
from stillme.matching.protocol import NOBODY, Columns
from stillme.records import Floats, Integers, Mask, Origin, Sighting
from stillme.records.matches import LIVENESS_REFUSALS
from stillme.store import damage, faces, people, schema
from stillme.store.clock import DAY
from stillme.store.schema import sightings
from stillme.store.transaction import Transaction, batches, moment

_ADD = insert(sightings)
_TAKEN = exists().where(schema.faces.c.sighting_id == sightings.c.id, faces.KEPT)
_VOUCHED = sightings.c.vouched_id.is_not(None)
_PASSED_LIVENESS = func.coalesce(sightings.c.refusal, "").not_in(LIVENESS_REFUSALS)
_TAKEN_FOR = func.coalesce(sightings.c.claimed_id, sightings.c.nearest_id, NOBODY)
# Accepted, and since then neither rejected nor confirmed as somebody else.
UPHELD = (
    sightings.c.accepted
    & sightings.c.rejected.is_not(True)
    & (func.coalesce(sightings.c.confirmed_id, _TAKEN_FOR) == _TAKEN_FOR)
)
# Whose sighting it counts as: the person confirmed, claimed or named.
SUBJECT = func.coalesce(
    *sightings.c["confirmed_id", "claimed_id"], case((UPHELD, sightings.c.nearest_id)), NOBODY
)


@dataclass(frozen=True)
class Buffer(Columns):
    """Every sighting that has not expired. People are ids here, or NOBODY."""

    sources: Any
    coherence: Floats
    claimed: Integers
    nearest: Integers
    vouched: Integers
    held: Integers
    subjects: Integers
    accepted: Mask  # and not overruled since
    reviewed: Mask
    rejected: Mask
    learnable: Mask
    withheld: Mask  # it had a picture, which was not kept because it seemed to show a stranger


def expiry(tx: Transaction) -> float:
    """Sightings stored before this time have expired."""
    return tx.now - tx.settings.sighting_days * DAY


def _current(tx: Transaction) -> ColumnElement[bool]:
    return sightings.c.stored_at + 0 >= expiry(tx)  # `+ 0`: nearly all pass, so use no index


def has_crop(tx: Transaction) -> ColumnElement[bool]:
    """A picture whose time is up is gone at once, though only the next sweep erases it."""
    in_time = func.coalesce(sightings.c.crop_until, np.inf) > tx.now
    return sightings.c.crop.is_not(None) & in_time & _current(tx)


def add(tx: Transaction, rows: list[dict[str, Any]]) -> range:
    """Each row has a normalised `vector`, a plain `crop`, and `crop_seconds`: None, or a limit."""
    ids, now = tx.new_ids("sighting", len(rows)), tx.now
    for sighting, row in zip(ids, rows, strict=True):
        row.update(id=sighting, stored_at=now, vector=tx.codec.pack(row["vector"]))
        row["crop"] = row["crop"] and tx.codec.seal(row["crop"])
        row["crop_until"] = None if (seconds := row.pop("crop_seconds")) is None else now + seconds
    tx.run_each(_ADD, rows)
    return ids


def buffer(tx: Transaction, *, vouched_only: bool = False, whole: bool = False) -> Buffer:
    """Unless `whole`, without the faces that were refused for liveness, which teach nothing."""
    query = select(
        *sightings.c["vector", "id", "source", "length", "quality", "seen_at"],
        func.coalesce(sightings.c.coherence, 1.0),
        UPHELD,
        sightings.c.reviewed,
        sightings.c.learnable & ~_TAKEN,
        func.coalesce(*sightings.c["confirmed_id", "nearest_id"], NOBODY),
        *(
            func.coalesce(link, NOBODY)
            for link in sightings.c["claimed_id", "vouched_id", "held_id"]
        ),
        SUBJECT,
        func.coalesce(sightings.c.crop_until, np.inf) <= tx.now,
        sightings.c.rejected.is_(True),
    )
    if vouched_only:
        query = query.where(_VOUCHED)
    if not whole:
        query = query.where(_PASSED_LIVENESS)
    stored = tx.run(query.where(_current(tx)).order_by(sightings.c.id)).all()
    rows, vectors = damage.sound_rows(tx, "sighting", stored)
    _, ids, sources, *others = zip(*rows, strict=True) if rows else [()] * 17
    lengths, quality, times, coherence, accepted, reviewed, learnable = np.array(others[:7], float)
    nearest, claimed, vouched, held, subjects, withheld, rejected = np.array(others[7:], np.int64)
    return Buffer(
        ids=np.array(ids, np.int64),
        vectors=vectors,
        lengths=lengths.astype(np.float32),
        quality=quality.astype(np.float32),
        times=times,
        sources=np.array(sources, np.str_),
        coherence=coherence.astype(np.float32),
        claimed=claimed,
        nearest=nearest,
        vouched=vouched,
        held=held,
        subjects=subjects,
        accepted=accepted > 0,
        reviewed=reviewed > 0,
        rejected=rejected > 0,
        learnable=learnable > 0,
        withheld=withheld > 0,
    )


def decisions(tx: Transaction, source: str | None) -> Sequence[Any]:
    """Rows of id, time, whether it was accepted, and whether it would be without learning."""
    columns = sightings.c
    query = select(
        *columns["id", "seen_at"],
        columns.score > columns.threshold,
        columns.accepted_without_learning,
    )
    if source is not None:
        query = query.where(columns.source == source)
    return tx.run(query.where(_current(tx), columns.accepted_without_learning.is_not(None))).all()


def missing(sighting: int) -> NotFoundError:
    return NotFoundError(f"there is no sighting {sighting}; it may have expired")


def row_of(tx: Transaction, sighting: int) -> Any:
    return tx.run(select(sightings).where(sightings.c.id == sighting, _current(tx))).first()


def as_faces(tx: Transaction, ids: Sequence[int], origin: Origin) -> dict[int, faces.NewFace]:
    columns = sightings.c["vector", "id", "length", "quality", "seen_at", "source"]
    query = select(*columns, case((has_crop(tx), sightings.c.crop)).label("crop"))
    query = query.where(_current(tx))
    stored = [row for part in batches(ids) for row in tx.run(query.where(sightings.c.id.in_(part)))]
    return {
        row.id: faces.from_row(
            row, vector, origin, damage.sound_crop(tx, "sighting", row.id, row.crop), row.id
        )
        for row, vector in zip(*damage.sound_rows(tx, "sighting", stored), strict=True)
    }


def suspect(tx: Transaction, sighting: int) -> int:
    """The person whom a sighting was taken, or nearly taken, to show."""
    row = row_of(tx, sighting)
    if person := row.held_id or row.confirmed_id or row.claimed_id or row.nearest_id:
        return int(person)
    raise ConflictError(f"sighting {sighting} was not taken for anybody")


def open_to(tx: Transaction, person: int) -> Sequence[Any]:
    """Rows of id and `held_id`: the sightings that could be learned as this person."""
    columns = sightings.c
    theirs = or_(
        _TAKEN_FOR.in_([person]), columns.held_id == person, columns.confirmed_id == person
    )
    return tx.run(select(columns.id, columns.held_id).where(theirs)).all()


def undecided(tx: Transaction, ids: Sequence[int], *, to_learn: bool) -> set[int]:
    """Those of these sightings that may still be learned, or else held for review."""
    query = select(sightings.c.id).where(
        sightings.c.learnable & ~_TAKEN if to_learn else ~sightings.c.reviewed
    )
    parts = (tx.run(query.where(_current(tx), sightings.c.id.in_(batch))) for batch in batches(ids))
    return {sighting for part in parts for sighting in part.scalars()}


def remove(tx: Transaction, ids: Sequence[int]) -> None:
    for batch in batches(ids):
        tx.run(delete(sightings).where(sightings.c.id.in_(batch)))


def linked_to(tx: Transaction, person_ids: Sequence[int]) -> list[int]:
    """Sightings that name any of these people in any way, expired ones included."""
    return [
        sighting
        for batch in batches(person_ids)
        for sighting in tx.run(
            select(sightings.c.id).where(
                or_(*(sightings.c[name].in_(batch) for name in people.SIGHTING_LINKS))
            )
        ).scalars()
    ]


def ids_but(tx: Transaction, known: Integers) -> list[int]:
    return sorted(
        set(tx.run(select(sightings.c.id).where(_current(tx))).scalars()) - set(known.tolist())
    )


def pictured(tx: Transaction, person: int, limit: int) -> Sequence[int]:
    """The newest sightings with a crop that count as this person, and did not become a face."""
    theirs = SUBJECT.in_([person]) & (UPHELD | sightings.c.confirmed_id.is_not(None))
    query = select(sightings.c.id).where(theirs, has_crop(tx), sightings.c.learnable, ~_TAKEN)
    return tx.run(query.order_by(sightings.c.id.desc()).limit(limit)).scalars().all()


def remove_crops(tx: Transaction, *, strangers_only: bool = False) -> None:
    strangers = (SUBJECT == NOBODY, sightings.c.held_id.is_(None), sightings.c.crop.is_not(None))
    chosen, until = (strangers, tx.now) if strangers_only else ((), None)
    tx.run(update(sightings).where(*chosen).values(crop=None, crop_until=until))


def shorten_crops(tx: Transaction, source: str, seconds: float) -> None:
    """Strangers' pictures from a source are kept no longer than this."""
    until = sightings.c.stored_at + seconds
    theirs = update(sightings).where(sightings.c.source == source, sightings.c.crop_until > until)
    tx.run(theirs.values(crop_until=until))


def count(tx: Transaction, *, vouched: bool = False, after: int = 0) -> int:
    query = select(func.count()).where(_current(tx), sightings.c.id > after)
    return int(tx.run(query.where(_VOUCHED) if vouched else query).scalar_one())


def describe(
    tx: Transaction,
    *,
    ids: Sequence[int] | None = None,
    person: int | None = None,
    held: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[Sighting]:
    """Newest first; those held for review, most useful first."""
    plain = (column for column in sightings.c if column.name not in ("vector", "crop"))
    query = select(*plain, has_crop(tx).label("has_crop")).where(_current(tx))
    if ids is not None:
        query = query.where(sightings.c.id.in_(ids))
    if person is not None:
        query = query.where(SUBJECT.in_([person]))
    if held:
        query = query.where(sightings.c.held_id.is_not(None))
        query = query.order_by(sightings.c.usefulness.desc())
    rows = tx.run(query.order_by(sightings.c.id.desc()).limit(limit).offset(offset)).all()
    names = people.names(tx, [getattr(r, link) for r in rows for link in people.SIGHTING_LINKS])
    return [
        Sighting(
            id=row.id,
            at=moment(row.seen_at),
            source=row.source or None,
            claimed=names.get(row.claimed_id),
            nearest=names.get(row.nearest_id),
            accepted=row.accepted,
            score=row.score,
            threshold=row.threshold,
            quality=row.quality,
            has_crop=bool(row.has_crop),
            held_for=names.get(row.held_id),
            held_reason=row.held_reason,
            confirmed_as=names.get(row.confirmed_id),
            rejected=bool(row.rejected),
            live=row.live,
            refusal=row.refusal,
        )
        for row in rows
    ]
