"""Rows of sources and receivers: named, at a URL, and leased to one server at a time."""

import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Table, delete, insert, select, update

from stillme.records import LEASE_SECONDS
from stillme.records.addresses import shown_url
from stillme.records.text import name_key
from stillme.store import audit
from stillme.store.transaction import Transaction


def all_rows(tx: Transaction, table: Table) -> Sequence[Any]:
    return tx.run(select(table).order_by(table.c.name_key)).all()


def find(tx: Transaction, table: Table, name: str) -> Any:
    return tx.run(select(table).where(table.c.name_key == name_key(name))).first()


def save(tx: Transaction, table: Table, name: str, values: dict[str, Any]) -> None:
    """Add or change a row. Values of sealed columns are given as plain text."""
    values = values | {"version": tx.next_revision()}
    if "url" in values:
        values["shown_url"] = values["url"] and shown_url(values["url"])
    for column in values.keys() & {"url", "secret"}:
        values[column] = values[column] and tx.codec.seal(values[column].encode())
    if not tx.run(update(table).where(table.c.name_key == name_key(name)).values(values)).rowcount:
        identity = {"id": secrets.randbits(48) + 1, "name": name, "name_key": name_key(name)}
        tx.run(insert(table), values | identity)


def audit_change(
    tx: Transaction, action: str, name: str, old: dict[str, Any], new: dict[str, Any]
) -> None:
    """A secret is recorded as having changed, but not to what."""

    def shown(setting: str, value: Any) -> Any:
        if value is not None and setting == "url":
            return shown_url(value)
        return "…" if value is not None and setting in ("secret", "certificate") else value

    changed = [setting for setting in new if old.get(setting) != new[setting]]
    before, after = ({s: shown(s, facts[s]) for s in changed if s in facts} for facts in (old, new))
    audit.add(tx, action, name, before=before, after=after)


def unsealed(tx: Transaction, stored: bytes | None) -> str | None:
    return None if stored is None else tx.codec.unseal(stored).decode()


def remove(tx: Transaction, table: Table, name: str) -> None:
    tx.run(delete(table).where(table.c.name_key == name_key(name)))
    tx.next_revision()


def holder(tx: Transaction, row: Any) -> str | None:
    return row.holder if row.enabled and (row.held_until or 0) > tx.now else None


def take(tx: Transaction, table: Table, row: Any, taker: str, values: dict[str, Any]) -> bool:
    """Take or renew the lease, and store `values` with it. False if it cannot be taken."""
    if row is None or not row.enabled or holder(tx, row) not in (None, taker):
        return False
    held = {"holder": taker, "held_until": tx.now + LEASE_SECONDS}
    tx.run(update(table).where(table.c.id == row.id).values(values | held))
    return True


def release(tx: Transaction, table: Table, name: str, giver: str) -> None:
    theirs = update(table).where(table.c.name_key == name_key(name), table.c.holder == giver)
    tx.run(theirs.values(holder=None, held_until=None))
