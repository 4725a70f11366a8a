"""Where events are sent."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from stillme.records.matches import Event
from stillme.records.text import name_key

ReceiverKind = Literal["webhook", "mqtt"]
Acquaintance = Literal["known", "unknown"]


@dataclass(frozen=True)
class Receiver:
    """A webhook or an MQTT broker, with its place in the feed of events."""

    name: str
    kind: ReceiverKind
    url: str | None = None  # only its scheme and host: any other part may be a secret
    sources: tuple[str, ...] = ()  # none: all
    only: Acquaintance | None = None
    options: dict[str, Any] = field(default_factory=dict)  # of its kind
    enabled: bool = True
    version: int = 0  # differs after every change of its settings
    cursor: int = 0  # the last event that was dealt with
    waiting: int = 0  # events since then, wanted or not
    delivered_at: datetime | None = None
    failure: str | None = None  # the last one, until a delivery succeeds
    failed_at: datetime | None = None
    failures: int = 0  # in a row
    holder: str | None = None  # the server that delivers to it
    memory: dict[str, Any] = field(default_factory=dict, repr=False)  # that server's own notes

    def wants(self, event: Event) -> bool:
        return (
            event.announced
            and (not self.sources or name_key(event.source or "") in map(name_key, self.sources))
            and self.only in (None, "known" if event.accepted else "unknown")
        )


@dataclass(frozen=True, repr=False)
class ReceiverSecrets:
    url: str | None
    secret: str | None
