"""Marks of what was erased or revoked, by which a restore finds the same things in a backup.

An id alone would not do, since a gallery that was put back gives its later ids out again.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Column, delete, insert, select, update

from stillme.store.schema import erasures, faces, people
from stillme.store.transaction import Transaction, batches

Marks = dict[str, int | None]  # to the person whom it was merged into
_BORN = {"person": people.c.created_at, "face": faces.c.seen_at}


def _marks(tx: Transaction, kind: str, ids: Sequence[int] | None = None) -> dict[str, int]:
    born: Column[Any] = _BORN[kind]
    query = select(born.table.c.id, born)
    parts = [query] if ids is None else [query.where(born.table.c.id.in_(b)) for b in batches(ids)]
    return {f"{kind} {id_} {at!r}": id_ for part in parts for id_, at in tx.run(part)}


def key_mark(digest: str) -> str:
    return f"key {digest}"


def add(tx: Transaction, marks: Marks) -> None:
    for batch in batches(list(marks)):
        tx.run(delete(erasures).where(erasures.c.mark.in_(batch)))
    tx.run_each(insert(erasures), [{"mark": m, "merged_into": into} for m, into in marks.items()])


def note_people(tx: Transaction, ids: Sequence[int], merged_into: int | None = None) -> None:
    """Before they go. Whoever was merged into them shares their fate."""
    add(tx, dict.fromkeys(_marks(tx, "person", ids), merged_into))
    for batch in batches(ids):
        earlier = update(erasures).where(erasures.c.merged_into.in_(batch))
        tx.run(earlier.values(merged_into=merged_into))


def note_faces(tx: Transaction, ids: Sequence[int]) -> None:
    add(tx, dict.fromkeys(_marks(tx, "face", ids)))


def in_force(tx: Transaction) -> set[str]:
    return set(tx.run(select(erasures.c.mark).where(erasures.c.merged_into.is_(None))).scalars())


def found(tx: Transaction, kind: str, marks: Collection[str]) -> Iterable[int]:
    """The ids of the people or faces here that bear one of these marks."""
    return [id_ for mark, id_ in _marks(tx, kind).items() if mark in marks]
