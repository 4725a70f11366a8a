"""The JSON message that every receiver gets for an event."""

import json
from datetime import UTC, datetime
from math import isfinite
from typing import Any

from stillme.errors import StillmeError
from stillme.records import Event

LATE_AFTER = 60  # seconds since the visit, after which it should not trigger an alert


class DeliveryError(StillmeError):
    """A receiver cannot be reached, or refused. The message holds no part of its URL."""


def is_late(event: Event, now: datetime | None = None) -> bool:
    return ((now or datetime.now(UTC)) - event.at).total_seconds() > LATE_AFTER


def message(event: Event) -> dict[str, Any]:
    return {
        "id": event.id,
        "at": event.at.isoformat(),
        "source": event.source,
        "person": event.person,
        "accepted": event.accepted,
        "kind": event.kind,
        "claimed": event.claimed,
        "refusal": event.refusal,
        "live": event.live,
        "score": event.score,
        "threshold": event.threshold if isfinite(event.threshold) else None,
        "sighting": event.sighting,
        "late": is_late(event),
    }


def trial_event() -> Event:
    """For a test button. No real event has the id 0."""
    now = datetime.now(UTC)
    return Event(0, now, "test", None, None, False, 0.0, 0.0, None, None, "a test", stored_at=now)


def encoded(content: dict[str, Any]) -> bytes:
    return json.dumps(content, ensure_ascii=False, allow_nan=False).encode()
