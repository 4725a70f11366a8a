"""Rows of sources."""

import json
from typing import Any, NamedTuple

from sqlalchemy import func, select

from stillme.records import CameraState, SourceRules
from stillme.records.text import clean_text, name_key
from stillme.store import leases
from stillme.store.schema import sightings, sources
from stillme.store.transaction import Transaction, moment_or_none


class Stored(NamedTuple):
    name: str
    rules: SourceRules
    is_camera: bool  # it has a URL


def rules_of(row: Any) -> SourceRules:
    region = json.loads(row.region or "null")
    return SourceRules(
        row.liveness, row.false_accept_rate, region, row.enabled, row.stranger_minutes
    )


def as_columns(rules: SourceRules) -> dict[str, Any]:
    return vars(rules) | {"region": rules.region and json.dumps(rules.region)}


def by_key(tx: Transaction) -> dict[str, Stored]:
    return {
        row.name_key: Stored(row.name, rules_of(row), row.shown_url is not None)
        for row in leases.all_rows(tx, sources)
    }


def spelling(stored: dict[str, Stored], given: str) -> str:
    """A source's name as it is stored, if it is."""
    found = stored.get(name_key(name := clean_text(given, "the source")))
    return name if found is None else found.name


def state_of(tx: Transaction, row: Any) -> CameraState | None:
    if leases.holder(tx, row) is None or row.connected is None:
        return None
    return CameraState(row.connected, moment_or_none(row.last_frame), row.error)


def state_as_columns(state: CameraState | None) -> dict[str, Any]:
    return {
        "connected": state and state.connected,
        "last_frame": state and state.last_frame and state.last_frame.timestamp(),
        "error": state and state.error,
    }


def last_sightings(tx: Transaction) -> dict[str, Any]:
    """Each named source's newest sighting, as a row of `id` and `seen_at`."""
    newest = select(func.max(sightings.c.id)).group_by(sightings.c.source)
    query = select(*sightings.c["id", "source", "seen_at"]).where(sightings.c.id.in_(newest))
    return {row.source: row for row in tx.run(query.order_by(sightings.c.id)) if row.source}
