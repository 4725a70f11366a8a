"""Replacing a gallery's rows with a backup's, keeping later erasures and revocations."""

from typing import Any, NamedTuple

from sqlalchemy import Table, delete, insert, select

from stillme.store import access, audit, erasures, leases, people, receivers, retention, schema
from stillme.store.copying import pages, resealed
from stillme.store.exports import TABLES
from stillme.store.transaction import Transaction

_TAKEN = ("settings", "signature", "length", "state", "calibration", "seen_through", "updated_at")
_COUNTERS = ("last_person", "last_face", "last_sighting", "last_event", "last_update")


class Since(NamedTuple):
    """What a gallery knows of erasures and revocations that a backup of it does not."""

    marks: erasures.Marks
    people: list[int]  # ids in the backup
    faces: list[int]
    keys: list[Any]  # the backup's rows
    purged: bool
    terms: dict[int, dict[str, Any]]  # suspensions, end dates and who is not announced


def related(one: Transaction, other: Transaction) -> bool:
    """Whether both come from one gallery. Before format 0003, only their people can tell."""
    ours, theirs = ({*erasures.marks_of(t, "person"), *erasures.all_marks(t)} for t in (one, other))
    return one.header.uid == other.header.uid or not ours.isdisjoint(theirs)


def since(backup: Transaction, present: Transaction) -> Since:
    marks, living = erasures.all_marks(present), erasures.marks_of(present, "person")
    erased = {mark for mark, merged_into in marks.items() if merged_into is None}
    then, akin = erasures.marks_of(backup, "person"), related(backup, present)
    gone = {person for mark, person in then.items() if mark in erased}
    keys = {erasures.key_mark(key.digest): key for key in access.all_keys(backup)}
    if akin and backup.header.backup_at is None:  # from before marks were kept
        unexplained = {p for mark, p in then.items() if mark not in marks and mark not in living}
        gone |= _erased_unmarked(backup, present, unexplained - set(living.values()))
        held = {erasures.key_mark(key.digest) for key in access.all_keys(present)}
        erased |= keys.keys() - held
    news = erased - erasures.all_marks(backup).keys()
    terms = people.unusual_terms(present)
    return Since(
        marks=marks,
        people=sorted(gone),
        faces=[face for mark, face in erasures.marks_of(backup, "face").items() if mark in erased],
        keys=[key for mark, key in keys.items() if mark in erased],
        purged=akin and any(mark.startswith(erasures.PURGE) for mark in news),
        terms={then[m]: terms[p] for m, p in living.items() if m in then and p in terms},
    )


def _erased_unmarked(backup: Transaction, present: Transaction, absent: set[int]) -> set[int]:
    """Those who were once in the present gallery, and whose faces live on under no other name."""
    if not (absent := {person for person in absent if person <= present.header.last_person}):
        return absent
    kept = erasures.marks_of(present, "face")
    shared = {face for mark, face in erasures.marks_of(backup, "face").items() if mark in kept}
    owners = backup.run(select(schema.faces.c.id, schema.faces.c.person_id))
    return absent - {person for face, person in owners if face in shared}


def replace(tx: Transaction, backup: Transaction, *, akin: bool) -> list[str]:
    """Returns the names of those who were enrolled after the backup was taken."""
    then = erasures.marks_of(backup, "person")
    lost = [person for mark, person in erasures.marks_of(tx, "person").items() if mark not in then]
    names = sorted(people.names(tx, lost).values())
    erasures.add(tx, dict.fromkeys(erasures.marks_of(tx, "person", lost), erasures.LOST))
    erasures.add(tx, erasures.all_marks(backup))
    audit.anonymise(tx, lost)
    revoked = erasures.all_marks(backup)
    for key in access.all_keys(tx):
        if erasures.key_mark(key.digest) in revoked:
            access.remove_key(tx, key.name_key)
    if not akin:
        for rows in pages(backup, select(schema.audit).order_by(schema.audit.c.id)):
            audit.add_rows(tx, rows)
        _add_keys(tx, backup)
    if tx.header.last_person == 0:
        tx.header.uid = backup.header.uid
    for table in reversed(TABLES):
        tx.run(delete(table))
    for table in TABLES:
        for rows in pages(backup, select(table)):
            tx.run(insert(table), [resealed(table, row, backup.codec, tx.codec) for row in rows])
    for table in (schema.sources, schema.receivers):
        _add_missing(tx, backup, table, may_be_on=not akin)
    for name in _TAKEN:
        setattr(tx.header, name, getattr(backup.header, name))
    for name in _COUNTERS:  # no id is given out twice
        setattr(tx.header, name, max(getattr(each.header, name) for each in (tx, backup)))
    tx.header.backup_at, tx.header.updated_revision = None, -1
    receivers.skip_to_newest(tx)
    tx.reload_indexes()
    retention.erase_soon(tx)
    return names


def _add_keys(tx: Transaction, backup: Transaction) -> None:
    for key in backup.run(select(access.keys)).mappings():
        if not access.all_keys(tx, name_key=key["name_key"]):
            tx.run(insert(access.keys), dict(key))


def _add_missing(tx: Transaction, backup: Transaction, table: Table, *, may_be_on: bool) -> None:
    for row in leases.all_rows(backup, table):
        if leases.find(tx, table, row.name) is None:
            values = resealed(table, row._mapping, backup.codec, tx.codec)
            values |= {"enabled": row.enabled and may_be_on, "holder": None, "held_until": None}
            tx.run(insert(table), values)
