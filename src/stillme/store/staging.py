"""Another model's vectors, set aside until every face has one."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, func, insert, select, update

from stillme.records import Floats
from stillme.store.schema import Standing, crops, faces, people, staged
from stillme.store.transaction import Transaction

# Dropped and undone faces go with the history, which does not survive the switch.
_LASTING = (faces.c.standing >= Standing.RESERVE) | (faces.c.standing == Standing.REJECTED)
_STAGED = exists().where(staged.c.id == faces.c.id)
_HAS_CROP = exists().where(crops.c.id == faces.c.id)
_ENROLLED = (faces.c.origin == "enrolled") & (faces.c.standing >= Standing.RESERVE)
_WAITING = select(crops).join(faces).where(_LASTING, ~_STAGED)


def discard_others(tx: Transaction, signature: str) -> None:
    tx.run(delete(staged).where(staged.c.signature != signature))


def count_waiting(tx: Transaction) -> int:
    return int(tx.run(select(func.count()).select_from(_WAITING.subquery())).scalar_one())


def waiting(tx: Transaction, after: int, limit: int) -> dict[int, bytes]:
    rows = tx.run(_WAITING.where(crops.c.id > after).order_by(crops.c.id).limit(limit))
    return {face: tx.codec.unseal(crop) for face, crop in rows}


def names_without_crops(tx: Transaction) -> Sequence[str]:
    """People who have an enrolled face that cannot be embedded again."""
    lacking = select(faces.c.person_id).where(_ENROLLED, ~_HAS_CROP)
    query = select(people.c.name).where(people.c.id.in_(lacking)).order_by(people.c.name_key)
    return tx.run(query).scalars().all()


def add(tx: Transaction, signature: str, vectors: dict[int, tuple[Floats, float]]) -> None:
    """Faces that have gone meanwhile, or that another process has done, are passed over."""
    wanted = tx.run(select(faces.c.id).where(faces.c.id.in_(vectors), ~_STAGED)).scalars().all()
    rows = [
        {"id": face, "signature": signature, "vector": tx.codec.pack(vector), "length": length}
        for face in wanted
        for vector, length in [vectors[face]]
    ]
    tx.run_each(insert(staged), rows)


def switch(tx: Transaction) -> tuple[int, int]:
    """Put the staged vectors in use. Returns how many faces moved, and how many were lost."""
    kept = select(func.count()).where(faces.c.standing >= Standing.RESERVE)
    before = tx.run(kept).scalar_one()
    tx.run(delete(faces).where(~_STAGED))
    tx.run(
        delete(faces).where(faces.c.person_id.not_in(select(faces.c.person_id).where(_ENROLLED)))
    )
    tx.run(
        update(faces)
        .where(staged.c.id == faces.c.id)
        .values(vector=staged.c.vector, length=staged.c.length)
    )
    tx.run(delete(staged))
    tx.reload_indexes()
    after = tx.run(kept).scalar_one()
    return after, before - after


def vector_length(tx: Transaction) -> int | None:
    stored = tx.run(select(staged.c.vector).limit(1)).scalar()
    return None if stored is None else len(tx.codec.unseal(stored)) // 4
