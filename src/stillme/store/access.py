"""Rows that say who may use a server. They are here so that servers keep no state of their own."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    bindparam,
    case,
    delete,
    insert,
    select,
    update,
)

from stillme.store import audit, erasures
from stillme.store.schema import metadata
from stillme.store.transaction import Transaction

keys = Table(
    "access_keys",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("scope", Text, nullable=False),
    Column("may_vouch", Boolean, nullable=False),
    Column("failures_per_hour", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("salt", Text, nullable=False),  # never shown to the key's holder
    Column("forgiven_at", Double, nullable=False),  # when its failures so far will have lapsed
    Column("last_used_at", Double),
)

logins = Table(
    "access_logins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("key", Text, ForeignKey("access_keys.digest", ondelete="CASCADE")),  # null: not stored
    Column("expires_at", Double, nullable=False),
)

# Digests of things that happened lately, so that a repeat is known on every server.
marks = Table(
    "access_marks",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", Double, nullable=False, index=True),
)

# Stored by the gallery's clock, and read by the machine's.
_KEYS = select(
    *(column for column in keys.c if column is not keys.c.forgiven_at),
    (keys.c.forgiven_at - bindparam("offset")).label("forgiven_at"),
)
_RIGHTS = ("scope", "may_vouch", "failures_per_hour")
_FIND_KEY = _KEYS.where(keys.c.digest == bindparam("digest"))


def add_key(tx: Transaction, row: dict[str, Any]) -> None:
    tx.run(insert(keys), row)
    audit.add(tx, "add key", row["name"], after={name: row[name] for name in _RIGHTS})


def change_key(tx: Transaction, name_key: str, **values: Any) -> bool:
    for key in all_keys(tx, name_key=name_key):
        tx.run(update(keys).where(keys.c.digest == key.digest).values(values))
        rights = {name: values[name] for name in _RIGHTS if name in values}
        audit.add_change(tx, "change key", key.name, key._mapping, rights)
        return True
    return False


def touch_key(tx: Transaction, digest: str) -> None:
    tx.run(update(keys).where(keys.c.digest == digest).values(last_used_at=time.time()))


def find_key(tx: Transaction, digest: str) -> Any:
    return tx.run(_FIND_KEY, {"digest": digest, "offset": tx.clock.offset}).first()


def all_keys(tx: Transaction, **equal: str) -> Sequence[Any]:
    query = _KEYS.where(*(keys.c[name] == value for name, value in equal.items()))
    return tx.run(query.order_by(keys.c.name_key), {"offset": tx.clock.offset}).all()


def remove_key(tx: Transaction, name_key: str) -> bool:
    for key in all_keys(tx, name_key=name_key):
        tx.run(delete(keys).where(keys.c.digest == key.digest))
        erasures.add(tx, {erasures.key_mark(key.digest): None})
        audit.add(tx, "revoke key", key.name, before={"scope": key.scope})
        return True
    return False


def charge(tx: Transaction, digest: str, seconds: float) -> None:
    now = tx.now
    since = case((keys.c.forgiven_at > now, keys.c.forgiven_at), else_=now)
    tx.run(update(keys).where(keys.c.digest == digest).values(forgiven_at=since + seconds))


def add_login(tx: Transaction, digest: str, key: str | None, seconds: float) -> None:
    tx.run(delete(logins).where(logins.c.expires_at < tx.now))
    tx.run(insert(logins), {"digest": digest, "key": key, "expires_at": tx.now + seconds})


def find_login(tx: Transaction, digests: Sequence[str]) -> Any:
    current = logins.c.expires_at >= tx.now
    return tx.run(select(logins).where(logins.c.digest.in_(digests), current)).first()


def remove_logins(tx: Transaction, digests: Sequence[str]) -> None:
    tx.run(delete(logins).where(logins.c.digest.in_(digests)))


def mark_new(tx: Transaction, lifetimes: Mapping[str, float], unless: Mapping[str, float]) -> bool:
    known = _marked(tx, [*lifetimes, *unless])
    if known & unless.keys() or known >= lifetimes.keys():
        return False
    new = {mark: kept for mark, kept in lifetimes.items() if mark not in known}
    add_marks(tx, {**new, **unless})
    return True


def _marked(tx: Transaction, digests: Sequence[str]) -> set[str]:
    current = marks.c.expires_at >= tx.now
    query = select(marks.c.digest).where(marks.c.digest.in_(digests), current)
    return set(tx.run(query).scalars())


def add_marks(tx: Transaction, lifetimes: dict[str, float]) -> None:
    """Each digest is kept for its number of seconds."""
    now = tx.now
    tx.run(delete(marks).where((marks.c.expires_at < now) | marks.c.digest.in_(list(lifetimes))))
    rows = [{"digest": digest, "expires_at": now + kept} for digest, kept in lifetimes.items()]
    tx.run_each(insert(marks), rows)
