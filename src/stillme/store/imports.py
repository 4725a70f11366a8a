"""Bringing an export's rows into a gallery."""

import time
from types import SimpleNamespace

from sqlalchemy import delete, insert

from stillme.errors import ConflictError
from stillme.records.text import clean_name, name_key
from stillme.store import audit, erasures, faces, leases, people, receivers, schema, sources
from stillme.store.exports import TABLES, Export
from stillme.store.transaction import Transaction

_CARRIED = (
    *("settings", "signature", "length", "state", "calibration", "seen_through", "updated_at"),
    *("last_person", "last_face", "last_sighting", "last_event", "last_update"),
)


def everything(tx: Transaction, export: Export) -> None:
    """Make a gallery that has never had a person into the exported one, id for id."""
    for table in reversed(TABLES):
        tx.run(delete(table))
    for table in TABLES:
        for rows in export.rows(tx, table):
            if table is schema.people:
                rows = [row | people.name_columns(row["name"]) for row in rows]
            tx.run_each(insert(table), rows)
    for name in _CARRIED:
        setattr(tx.header, name, getattr(export.header, name))
    _add_records(tx, export)
    receivers.skip_to_newest(tx)
    tx.clock = export.header.stored_clock.at(time.time())
    tx.header.revision = max(tx.header.revision, export.header.revision)
    tx.reload_indexes()
    if export.header.updated_revision == export.header.revision:
        tx.header.updated_revision = tx.header.revision


def _add_records(tx: Transaction, export: Export) -> None:
    """Sources that are here already stay as they are, and so does this gallery's audit log."""
    known = sources.by_key(tx)
    for rows in export.rows(tx, schema.sources):
        for row in rows:
            if name_key(name := clean_name(row["name"])) not in known:
                values = sources.as_columns(sources.rules_of(SimpleNamespace(**row)))
                leases.save(tx, schema.sources, name, values | {"certificate": row["certificate"]})
    for rows in export.rows(tx, schema.audit):
        audit.add_rows(tx, rows)
    for rows in export.rows(tx, schema.erasures):
        erasures.add(tx, {row["mark"]: row["merged_into"] for row in rows})


def newcomers(tx: Transaction, export: Export) -> list[int]:
    """Add the export's people and faces under new ids. Those already here are passed over."""
    added: dict[int, int] = {}
    present: dict[int, tuple[int, str]] = {}
    for rows in export.rows(tx, schema.people):
        names = {row["id"]: clean_name(row["name"]) for row in rows}
        known = people.find(tx, [name_key(name) for name in names.values()])
        present |= {id_: known[key] for id_, n in names.items() if (key := name_key(n)) in known}
        new = [row for row in rows if row["id"] not in present]
        for row, person in zip(new, people.add(tx, [names[r["id"]] for r in new]), strict=True):
            added[row["id"]] = person
            if row["details"] != "{}":
                people.set_details(tx, person, row["details"])
            if terms := people.unusual(row):
                people.touch(tx, [person], **terms)

    face_ids: dict[int, int] = {}
    same: dict[int, bool] = {}  # a shared enrolled face shows two namesakes to be one person
    for rows in export.rows(tx, schema.faces):
        holders = faces.by_digest(tx, [row["digest"] for row in rows if row["digest"]])
        for row in rows:
            if (owner := row["person_id"]) in present:
                same[owner] = same.get(owner) or present[owner][0] in holders.get(row["digest"], ())
        taken = [row for row in rows if row["person_id"] in added]
        for row, face in zip(taken, tx.new_ids("face", len(taken)), strict=True):
            face_ids[row["id"]] = face
            row.update(id=face, person_id=added[row["person_id"]], sighting_id=None)
            row["leans_on"] = face_ids.get(row["leans_on"])
        tx.run_each(insert(schema.faces), taken)
    for name in (present[owner][1] for owner in same if not same[owner]):
        raise ConflictError(
            f"somebody else seems to be enrolled here as {name}; rename them, then import again"
        )

    if tx.settings.keep_crops:
        for rows in export.rows(tx, schema.crops):
            kept = [row | {"id": face_ids[row["id"]]} for row in rows if row["id"] in face_ids]
            tx.run_each(insert(schema.crops), kept)
    return list(added.values())
