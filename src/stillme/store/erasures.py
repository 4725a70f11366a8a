"""Marks of what was erased or revoked, by which a restore finds the same things in a backup.

An id alone would not do, since a gallery that was put back gives its later ids out again.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Column, delete, insert, select, update

from stillme.store.schema import erasures, faces, people
from stillme.store.transaction import Transaction, batches

Marks = dict[str, int | None]  # to the person whom it was merged into
LOST = 0  # in place of that person: for somebody whom a restore took away, and nobody erased
PURGE = "purge"
_BORN = {"person": people.c.created_at, "face": faces.c.seen_at}


def marks_of(tx: Transaction, kind: str, ids: Sequence[int] | None = None) -> dict[str, int]:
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
    """Call it before deleting them. People who were merged into them are marked too."""
    add(tx, dict.fromkeys(marks_of(tx, "person", ids), merged_into))
    for batch in batches(ids):
        earlier = update(erasures).where(erasures.c.merged_into.in_(batch))
        tx.run(earlier.values(merged_into=merged_into))


def note_faces(tx: Transaction, ids: Sequence[int]) -> None:
    add(tx, dict.fromkeys(marks_of(tx, "face", ids)))


def note_purge(tx: Transaction) -> None:
    tx.run(delete(erasures).where(erasures.c.mark.startswith(PURGE)))
    add(tx, {f"{PURGE} {tx.now!r}": None})


def remove_living(tx: Transaction) -> None:
    """After a restore, for whatever it brought back."""
    stored = all_marks(tx)
    for batch in batches([m for kind in _BORN for m in marks_of(tx, kind) if m in stored]):
        tx.run(delete(erasures).where(erasures.c.mark.in_(batch)))


def all_marks(tx: Transaction) -> Marks:
    return {row.mark: row.merged_into for row in tx.run(select(erasures))}
