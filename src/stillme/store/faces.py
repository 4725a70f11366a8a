"""Rows of people's faces, and their crops."""

import sqlite3
from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, bindparam, case, delete, exists, func, insert, select, update
from sqlalchemy.exc import DBAPIError

from stillme.errors import NotFoundError
from stillme.matching.protocol import NOBODY, Holdings
from stillme.records import Face, Floats, Integers, Origin, Template
from stillme.store import damage
from stillme.store.schema import Standing, crops, faces, people
from stillme.store.transaction import Transaction, batches, moment

KEPT = faces.c.standing >= Standing.RESERVE
_ORIGIN = case((faces.c.origin == "enrolled", 2), (faces.c.origin == "confirmed", 1), else_=0)
_HOLDINGS = (
    select(*faces.c["vector", "id", "person_id", "length", "quality", "seen_at", "standing"])
    .add_columns(_ORIGIN, *(func.coalesce(faces.c[n], NOBODY) for n in ("sighting_id", "leans_on")))
    .where(KEPT)
    .order_by(faces.c.person_id, faces.c.id)
)
_NUMBERS = np.dtype(  # the columns after the vector
    {
        "names": [
            "ids",
            "owner",
            "lengths",
            "quality",
            "times",
            "standing",
            "origin",
            "sighting",
            "leans_on",
        ],
        "formats": ["i8", "i8", "f4", "f4", "f8", "i8", "i8", "i8", "i8"],
    }
)
_BUT_THE_VECTOR = tuple(column for column in faces.c if column is not faces.c.vector)  # id first
_AS_STORED = ("ids", "lengths", "quality", "times", "sighting", "leans_on")
_OF_PEOPLE = _HOLDINGS.where(faces.c.person_id.in_(bindparam("people", expanding=True)))
_OF_RANGE = _HOLDINGS.where(faces.c.person_id.between(bindparam("first"), bindparam("last")))
_BY_DIGESTS = select(faces.c.digest, faces.c.person_id, faces.c.id).where(
    faces.c.digest.in_(bindparam("digests", expanding=True)), KEPT
)
_ADD, _ADD_CROP = insert(faces), insert(crops)
_SET_STANDING = update(faces).where(faces.c.id == bindparam("face"))


class NewFace(NamedTuple):
    origin: Origin
    vector: Floats  # normalised
    length: float
    quality: float
    seen_at: float
    crop: bytes | None
    source: str = ""
    sighting: int | None = None
    digest: str | None = None
    leans_on: int | None = None

    def as_face(self) -> Face:
        return Face(self.vector * np.float32(self.length), quality=self.quality, crop=self.crop)


class Step(NamedTuple):
    """One face's change of standing; with no `after`, a sighting that was held back."""

    person: int
    face: int | None
    sighting: int | None
    before: int | None  # None for a new face
    after: int | None
    reason: str


def holdings(tx: Transaction, ids: Sequence[int]) -> tuple[Integers, Holdings]:
    """The faces of the people with these rising ids, and the ids of those who have any."""
    numbers, vectors = [np.empty(0, _NUMBERS)], [np.empty((0, tx.header.length or 1), np.float32)]
    for batch in batches(ids, 500):
        rows, sound = _usable(tx, _holdings_rows(tx, batch))
        vectors.append(sound)
        numbers.append(np.fromiter((row[1:] for row in rows), _NUMBERS, len(rows)))
    table = np.concatenate(numbers)
    present, person = np.unique(table["owner"], return_inverse=True)
    return present, Holdings(
        **{name: table[name].copy() for name in _AS_STORED},
        vectors=np.concatenate(vectors),
        person=person,
        in_use=table["standing"] == Standing.TEMPLATE,
        enrolled=table["origin"] == 2,
        supervised=table["origin"] >= 1,
    )


def _holdings_rows(tx: Transaction, ids: Sequence[int]) -> Sequence[Any]:
    try:
        if ids[-1] - ids[0] == len(ids) - 1:
            return tx.tuples(_OF_RANGE, {"first": ids[0], "last": ids[-1]})
        return tx.tuples(_OF_PEOPLE, {"people": ids})
    except (DBAPIError, sqlite3.DatabaseError) as error:
        if tx.writes or not damage.in_sqlite_page(error):
            raise
    if len(ids) == 1:
        damage.warn(tx, f"the page that holds the faces of person {ids[0]}")
        return []
    return [row for person in ids for row in _holdings_rows(tx, [person])]


def _usable(tx: Transaction, rows: Sequence[Any]) -> tuple[Sequence[Any], Floats]:
    """Without damaged faces, or anybody whom that leaves with no template or no enrolled face."""
    sound, vectors = damage.sound_rows(tx, "face", rows)
    if len(sound) == len(rows):
        return rows, vectors
    table = np.fromiter((row[1:] for row in sound), _NUMBERS, len(sound))
    owner, sound_ids = table["owner"], set(table["ids"].tolist())
    harmed = [row[2] for row in rows if row[1] not in sound_ids]
    able = np.intersect1d(
        owner[table["standing"] == Standing.TEMPLATE], owner[table["origin"] == 2]
    )
    kept = np.isin(owner, able) | ~np.isin(owner, harmed)
    return list(compress(sound, kept)), vectors[kept]


def add(tx: Transaction, new: Sequence[tuple[Step, NewFace]]) -> None:
    rows = [
        {
            "id": step.face,
            "person_id": step.person,
            "standing": step.after,
            "reason": step.reason,
            "origin": face.origin,
            "seen_at": face.seen_at,
            "source": face.source,
            "sighting_id": face.sighting,
            "digest": face.digest,
            "leans_on": face.leans_on,
            "quality": face.quality,
            "length": face.length,
            "vector": tx.codec.pack(face.vector),
        }
        for step, face in new
    ]
    tx.run_each(_ADD, rows)
    if tx.settings.keep_crops:
        kept = [{"id": s.face, "crop": tx.codec.seal(face.crop)} for s, face in new if face.crop]
        tx.run_each(_ADD_CROP, kept)


def set_standings(tx: Transaction, standings: Sequence[tuple[int | None, int | None]]) -> None:
    tx.run_each(_SET_STANDING, [{"face": face, "standing": new} for face, new in standings])


def remove(tx: Transaction, ids: Sequence[int]) -> None:
    for batch in batches(ids):
        tx.run(delete(faces).where(faces.c.id.in_(batch)))


def remove_unanchored(tx: Transaction, ids: Collection[int]) -> None:
    """With a person's last enrolled face goes all that they learned."""
    for person in ids:
        if not count(tx, person_id=person, origin="enrolled"):
            tx.run(delete(faces).where(faces.c.person_id == person))


def made_from(tx: Transaction, sighting: int) -> Vectors:
    """Every face that a sighting became, for anybody and in any standing."""
    return _vectors(tx, faces.c.sighting_id == sighting)


def own_sightings(tx: Transaction, person: int) -> Sequence[int]:
    """The sightings that were ever learned or confirmed as this person, and not rejected."""
    theirs = (faces.c.person_id == person, faces.c.standing != Standing.REJECTED)
    query = select(faces.c.sighting_id).where(*theirs, faces.c.sighting_id.is_not(None))
    return tx.run(query).scalars().all()


def owner(tx: Transaction, face: int) -> int:
    person = tx.run(select(faces.c.person_id).where(faces.c.id == face, KEPT)).scalar()
    if person is None:
        raise NotFoundError(f"there is no template {face}")
    return int(person)


def learners(tx: Transaction, ids: Sequence[int]) -> set[int]:
    """Those of these people who hold a face that was not enrolled."""
    query = select(faces.c.person_id).where(KEPT, faces.c.origin != "enrolled")
    parts = (tx.run(query.where(faces.c.person_id.in_(batch))) for batch in batches(ids))
    return {person for part in parts for person in part.scalars()}


def unsupported(tx: Transaction, ids: Sequence[int]) -> list[Any]:
    """Rows of person, id and standing: these people's faces that lean on one that has gone."""
    support = faces.alias()
    stands = exists().where(
        support.c.id == faces.c.leans_on, support.c.standing >= Standing.RESERVE
    )
    query = select(*faces.c["person_id", "id", "standing"]).where(
        KEPT, faces.c.leans_on.is_not(None), ~stands
    )
    return [
        row for part in batches(ids) for row in tx.run(query.where(faces.c.person_id.in_(part)))
    ]


def by_digest(tx: Transaction, digests: Sequence[str]) -> dict[str, dict[int, int]]:
    """For each known digest, the people who hold it and the id of their face."""
    found: dict[str, dict[int, int]] = {}
    for batch in batches(digests):
        for digest, person, face in tx.run(_BY_DIGESTS, {"digests": batch}):
            found.setdefault(digest, {})[person] = face
    return found


class Vectors(NamedTuple):
    """Some faces in any standing, by id."""

    ids: Integers
    people: Integers
    standings: Integers
    vectors: Floats


def _vectors(tx: Transaction, *conditions: ColumnElement[bool]) -> Vectors:
    query = select(*faces.c["vector", "id", "person_id", "standing"]).where(*conditions)
    rows, vectors = damage.sound_rows(tx, "face", tx.run(query.order_by(faces.c.id + 0)).all())
    ids, owners, standings = np.array([row[1:] for row in rows], np.int64).reshape(-1, 3).T
    return Vectors(ids, owners, standings, vectors)


# Spelled out, since SQLite uses a partial index only for its very condition.
SET_ASIDE = faces.c.standing < bindparam("zero", 0, literal_execute=True)


def not_enrolled(tx: Transaction) -> Vectors:
    """Enrolled faces that were rejected count here too."""
    return _vectors(tx, (faces.c.origin != "enrolled") | ~KEPT)


def exclusions(tx: Transaction) -> Vectors:
    """Rejected and undone faces."""
    return _vectors(tx, SET_ASIDE, faces.c.standing <= Standing.UNDONE)


def rejected(tx: Transaction) -> Vectors:
    return _vectors(tx, SET_ASIDE, faces.c.standing == Standing.REJECTED)


def _described(tx: Transaction, query: Any) -> list[Template]:
    rows, vectors = damage.sound_rows(tx, "face", tx.run(query).all())
    return [
        Template(
            id=row.id,
            person=row.name,
            vector=vector,
            origin=row.origin,
            in_use=row.standing == Standing.TEMPLATE,
            quality=row.quality,
            at=moment(row.seen_at),
            source=row.source or None,
            sighting=row.sighting_id,
            reason=row.reason,
            has_crop=row.crop_id is not None,
            leans_on=row.leans_on,
        )
        for row, vector in zip(rows, vectors, strict=True)
    ]


def describe(
    tx: Transaction, *, limit: int | None = None, offset: int = 0, **equal: Any
) -> list[Template]:
    """The templates and reserve faces whose columns have the values given."""
    query = (
        select(faces.c.vector, *_BUT_THE_VECTOR, people.c.name, crops.c.id.label("crop_id"))
        .select_from(faces.join(people).outerjoin(crops))
        .where(KEPT, *(faces.c[name] == value for name, value in equal.items()))
    )
    return _described(tx, query.order_by(faces.c.id).limit(limit).offset(offset))


def count(tx: Transaction, **equal: Any) -> int:
    conditions = (faces.c[name] == value for name, value in equal.items())
    return int(tx.run(select(func.count()).where(KEPT, *conditions)).scalar_one())


def sightings_of(tx: Transaction, ids: Collection[int]) -> dict[int, int | None]:
    query = select(faces.c.id, faces.c.sighting_id)
    rows = (row for part in batches(list(ids)) for row in tx.run(query.where(faces.c.id.in_(part))))
    return {row.id: row.sighting_id for row in rows}


def crop(tx: Transaction, face: int) -> bytes | None:
    stored = tx.run(select(crops.c.crop).where(crops.c.id == face)).scalar()
    return damage.sound_crop(tx, "face", face, stored)


def load(tx: Transaction, face: int, origin: Origin) -> NewFace:
    """A copy of a face, to store again under another origin."""
    row = tx.run(select(faces).where(faces.c.id == face)).one()
    vector = np.frombuffer(tx.codec.unseal(row.vector), "<f4")
    return from_row(row, vector, origin, crop(tx, face), row.sighting_id)


def from_row(
    row: Any, vector: Floats, origin: Origin, picture: bytes | None, sighting: int | None
) -> NewFace:
    return NewFace(
        origin, vector, row.length, row.quality, row.seen_at, picture, row.source, sighting
    )


def remove_crops(tx: Transaction) -> None:
    tx.run(delete(crops))
