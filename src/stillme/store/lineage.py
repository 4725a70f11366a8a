"""Detecting that a gallery was rolled back, as by a restore or a failover."""

from sqlalchemy import bindparam, delete, insert, select

from stillme.store.schema import lineage
from stillme.store.transaction import Transaction

_KEPT = 1000  # revisions; an index that is further behind is loaded afresh
_ADD = insert(lineage)
_TRIM = delete(lineage).where(lineage.c.revision < bindparam("oldest"))
_STAMP = select(lineage.c.stamp).where(lineage.c.revision == bindparam("revision"))


def record(tx: Transaction, revision: int, stamp: int) -> None:
    """Note the revision that `tx` started from."""
    tx.run(_ADD, {"revision": revision, "stamp": stamp})
    tx.run(_TRIM, {"oldest": revision - _KEPT})


def includes(tx: Transaction, revision: int, stamp: int) -> bool:
    """Whether the gallery is at that revision, or grew from it."""
    return stamp == tx.header.stamp or stamp == tx.run(_STAMP, {"revision": revision}).scalar()
