"""Rows of the audit log. They are only ever added, expired, or stripped of a forgotten person."""

import getpass
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import insert, select, update

from stillme.records import AuditEntry
from stillme.store.schema import audit, people
from stillme.store.transaction import Transaction, batches, moment

Facts = Mapping[str, Any]
_ADD = insert(audit)


class Actor(NamedTuple):
    name: str
    by_key: bool


_actor: ContextVar[Actor | None] = ContextVar("actor", default=None)


@contextmanager
def acting_as(name: str, *, by_key: bool = True) -> Iterator[None]:
    """Within it, the audit log puts changes down to this key and not to the local user."""
    token = _actor.set(Actor(name, by_key))
    try:
        yield
    finally:
        _actor.reset(token)


def actor() -> Actor:
    return _actor.get() or _local_user()


@cache
def _local_user() -> Actor:
    try:
        return Actor(getpass.getuser().encode(errors="replace").decode(), False)
    except KeyError, OSError:  # a container's user may have no name
        return Actor(f"user {os.getuid()}", False)


def add(
    tx: Transaction,
    action: str,
    subject: str | int | None = None,
    *,
    before: Facts | None = None,
    after: Facts | None = None,
) -> None:
    """A person is given by id, and only their own entries may hold their name or details."""
    add_each(tx, action, [(subject, before, after)])


def add_each(
    tx: Transaction,
    action: str,
    entries: Sequence[tuple[str | int | None, Facts | None, Facts | None]],
) -> None:
    name, by_key = actor()
    common = {"at": time.time(), "stored_at": tx.now, "actor": name, "by_key": by_key}
    rows = [
        {
            "id": entry,
            "action": action,
            "person_id": subject if isinstance(subject, int) else None,
            "subject": subject if isinstance(subject, str) else None,
            "before": _dump(before),
            "after": _dump(after),
            **common,
        }
        for entry, (subject, before, after) in zip(
            tx.new_ids("entry", len(entries)), entries, strict=True
        )
    ]
    tx.run_each(_ADD, rows)


def add_rows(tx: Transaction, rows: Sequence[Any]) -> None:
    """Entries of another gallery, whose people this one takes over with their ids."""
    ids = tx.new_ids("entry", len(rows))
    tx.run_each(_ADD, [dict(row) | {"id": entry} for row, entry in zip(rows, ids, strict=True)])


def add_change(
    tx: Transaction, action: str, subject: str | int | None, old: Facts, new: Facts
) -> None:
    """Only what differs, and nothing if nothing does."""
    if changed := [name for name in new if old.get(name) != new[name]]:
        before, after = ({name: facts.get(name) for name in changed} for facts in (old, new))
        add(tx, action, subject, before=before, after=after)


def _dump(facts: Facts | None) -> str | None:
    return json.dumps(dict(facts), default=datetime.isoformat) if facts else None


def anonymise(tx: Transaction, person_ids: Sequence[int]) -> None:
    for batch in batches(person_ids):
        blank = dict.fromkeys(("person_id", "before", "after"))
        tx.run(update(audit).where(audit.c.person_id.in_(batch)).values(blank))


def describe(
    tx: Transaction, person: int | None, before: int | None, limit: int | None
) -> list[AuditEntry]:
    query = select(audit, people.c.name).outerjoin(people, people.c.id == audit.c.person_id)
    if person is not None:
        query = query.where(audit.c.person_id == person)
    if before is not None:
        query = query.where(audit.c.id < before)
    return [
        AuditEntry(
            id=row.id,
            at=moment(row.at),
            actor=row.actor,
            by_key=row.by_key,
            action=row.action,
            subject=row.name or row.subject,
            before=json.loads(row.before or "{}"),
            after=json.loads(row.after or "{}"),
        )
        for row in tx.run(query.order_by(audit.c.id.desc()).limit(limit))
    ]
