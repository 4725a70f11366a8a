"""Rows of receivers."""

import json
from typing import Any

from sqlalchemy import func, select, update

from stillme.records import Receiver
from stillme.store import leases
from stillme.store.schema import events, receivers
from stillme.store.transaction import Transaction, moment_or_none


def describe(tx: Transaction, row: Any) -> Receiver:
    return Receiver(
        name=row.name,
        kind=row.kind,
        url=row.shown_url,
        sources=tuple(json.loads(row.sources)),
        only=row.only,
        options=json.loads(row.options),
        enabled=row.enabled,
        version=row.version,
        cursor=row.cursor,
        waiting=tx.run(select(func.count()).where(events.c.id > row.cursor)).scalar_one(),
        delivered_at=moment_or_none(row.delivered_at),
        failure=row.failure,
        failed_at=moment_or_none(row.failed_at),
        failures=row.failures,
        holder=leases.holder(tx, row),
        memory=json.loads(row.memory),
    )


def skip_to_newest(tx: Transaction) -> None:
    """For when the feed is replaced, so that none is sent old events or misses new ones."""
    tx.run(update(receivers).values(cursor=tx.header.last_event))
