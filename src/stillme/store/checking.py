"""Reading every stored value to find damage, and taking out what is found."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Table, delete, select, text, update

from stillme.records import Damage, Floats
from stillme.records.updates import DamagedPart
from stillme.store import people, schema, states
from stillme.store.copying import pages
from stillme.store.transaction import Transaction, batches

_PARTS: dict[Table, tuple[DamagedPart, str]] = {
    schema.faces: ("face", "its vector"),
    schema.crops: ("crop", "the face's picture"),
    schema.sightings: ("sighting", "its vector or picture"),
    schema.arrays: ("array", "a part of the calibration or of the policy's state"),
    schema.profiles: ("profile", "a block of the stored profiles"),
    schema.sources: ("source", "its URL"),
    schema.receivers: ("receiver", "its URL or secret"),
}
_AS_JSON = {"details", "box", "notes", "region", "sources", "options", "memory"}


def in_structure(tx: Transaction) -> Iterator[Damage]:
    """PostgreSQL checks its own pages as they are read."""
    if tx.connection.dialect.name == "sqlite":
        for report in tx.run(text("PRAGMA integrity_check(10)")).scalars().all():
            lines = (line for line in report.splitlines() if not line.startswith("***"))
            yield from (Damage("database", None, None, line) for line in lines if line != "ok")
        for table in {row[0] for row in tx.run(text("PRAGMA foreign_key_check"))}:
            yield Damage("database", table, None, "a row belongs to another that is not there")


def in_table(tx: Transaction, table: Table) -> Iterator[Damage]:
    sealed = schema.sealed_columns(table) if table in _PARTS else []
    damaged, texts = [], _AS_JSON.intersection(table.c.keys())
    for rows in pages(tx, select(table)):
        damaged += [r for r in rows if any(r[n] and tx.codec.sound(r[n]) is None for n in sealed)]
        for name in texts:
            if not all(_is_json(row[name]) for row in rows):
                yield Damage("database", table.name, None, f"a value of {name} cannot be read")
    for row in damaged:
        part, what = _PARTS[table]
        yield Damage(part, row["id"], _owner(tx, part, row), f"{what} is not as it was stored")


def _is_json(value: Any) -> bool:
    try:
        json.loads("null" if value is None else value)
    except TypeError, ValueError:
        return False
    return True


def _owner(tx: Transaction, part: DamagedPart, row: Any) -> str | None:
    if part not in ("face", "crop"):
        return str(row["name"]) if "name" in row else None
    (person,) = owners(tx, [row["id"]]) or [0]
    return people.names(tx, [person]).get(person)


def owners(tx: Transaction, face_ids: Sequence[Any]) -> set[int]:
    query, ids = select(schema.faces.c.person_id), schema.faces.c.id
    return {p for part in batches(face_ids) for p in tx.run(query.where(ids.in_(part))).scalars()}


def replace_vector(tx: Transaction, face: int, vector: Floats) -> None:
    theirs = update(schema.faces).where(schema.faces.c.id == face)
    tx.run(theirs.values(vector=tx.codec.pack(vector)))


def remove(tx: Transaction, found: Sequence[Damage]) -> None:
    """A source or receiver is turned off and loses its secrets, but keeps its other settings."""
    tx.run(delete(schema.staged))
    for table, (part, _) in _PARTS.items():
        for batch in batches([damage.id for damage in found if damage.part == part]):
            if part in ("source", "receiver"):
                blank = dict.fromkeys([*schema.sealed_columns(table), "shown_url"])
                values = blank | {"enabled": False, "version": tx.next_revision()}
                tx.run(update(table).where(table.c.id.in_(batch)).values(values))
            else:
                tx.run(delete(table).where(table.c.id.in_(batch)))
    if any(damage.part == "array" for damage in found):
        for slot in states.SLOTS:
            states.replace_all(tx, slot, states.load(tx, slot))
        tx.header.updated_revision = -1
    tx.reload_indexes()
