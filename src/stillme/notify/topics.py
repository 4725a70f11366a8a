"""Our MQTT topics, and the discovery messages that describe them to Home Assistant."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from stillme.notify.messages import encoded
from stillme.records import Event

DISCOVERY = "homeassistant"
HOME_ASSISTANT_STATUS = f"{DISCOVERY}/status"
ONLINE, OFFLINE = b"online", b"offline"
_STRANGERS = ("no match", "nobody enrolled", "rejected face", None)
# An empty payload, which clears the topic, must empty the sensor too.
_LAST_PERSON = "{{ (value_json.person or 'Somebody unknown') if value else None }}"


def slug(name: str) -> str:
    """One level of a topic, which differs for any two names.

    >>> slug("porch"), slug("José / #1")
    ('porch', 'jose_1-591f8591cd')
    """
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "_".join(re.findall("[a-z0-9]+", plain))[:40]
    return name if words == name else f"{words}-{hashlib.sha256(name.encode()).hexdigest()[:10]}"


def visitor(event: Event) -> str:
    """Home Assistant's type of event."""
    return "known" if event.accepted else "unknown" if event.refusal in _STRANGERS else "refused"


@dataclass(frozen=True)
class Topics:
    prefix: str

    @property
    def events(self) -> str:
        return f"{self.prefix}/events"

    @property
    def status(self) -> str:
        return f"{self.prefix}/status"

    @property
    def retained(self) -> list[str]:
        """Filters for whatever may have been left on the broker."""
        return [
            f"{self.prefix}/cameras/+/last",
            f"{self.prefix}/people/+/last_seen",
            f"{DISCOVERY}/+/{self._node}/+/config",
        ]

    def camera(self, name: str, leaf: str) -> str:
        return f"{self.prefix}/cameras/{slug(name)}/{leaf}"

    def last_seen(self, name: str) -> str:
        return f"{self.prefix}/people/{slug(name)}/last_seen"

    def discover_camera(self, name: str, *, pictures: bool) -> dict[str, bytes]:
        entities: dict[str, dict[str, Any]] = {
            "event": {
                "name": "Visitor",
                "state_topic": self.camera(name, "visitor"),
                "event_types": ["known", "unknown", "refused"],
            },
            "sensor": {
                "name": "Last person",
                "state_topic": self.camera(name, "last"),
                "value_template": _LAST_PERSON,
            },
        }
        if pictures:
            entities["image"] = {"name": "Face", "image_topic": self.camera(name, "picture")}
        own = f"camera_{slug(name)}"
        device = {"identifiers": [f"{self._node}_{own}"], "name": name, "model": "stillme camera"}
        return dict(self._entity(kind, own, device, config) for kind, config in entities.items())

    def discover_person(self, name: str) -> dict[str, bytes]:
        config = {
            "name": f"{name} last seen",
            "state_topic": self.last_seen(name),
            "device_class": "timestamp",
            "value_template": "{{ value or None }}",
        }
        device = {"identifiers": [self._node], "name": self.prefix}
        return dict([self._entity("sensor", f"person_{slug(name)}", device, config)])

    @property
    def _node(self) -> str:
        return slug(self.prefix)

    def _entity(
        self, kind: str, own: str, device: dict[str, Any], config: dict[str, Any]
    ) -> tuple[str, bytes]:
        common = {
            "unique_id": f"{self._node}_{own}_{kind}",
            "availability_topic": self.status,
            "device": device,
            "origin": {"name": "stillme"},
        }
        return f"{DISCOVERY}/{kind}/{self._node}/{own}/config", encoded(config | common)
