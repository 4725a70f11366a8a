"""Publishing events to the broker, and keeping its retained messages in sync with the gallery."""

import time
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue

from paho.mqtt.client import MQTTMessage

from stillme.errors import NotFoundError
from stillme.gallery import Gallery
from stillme.notify.broker import Address, Connection
from stillme.notify.messages import encoded, is_late, message
from stillme.notify.topics import HOME_ASSISTANT_STATUS, OFFLINE, ONLINE, Topics, visitor
from stillme.records import Event, Receiver

BROKER = "MQTT broker"  # the name of its receiver
MAX_PEOPLE, MAX_CAMERAS = 500, 100  # who get topics of their own
_REVIEW_EVERY = 10  # seconds; a change of people or sources is acted on at once
_LOOK_BACK = 50  # events of a camera, for its last visitor


@dataclass(frozen=True)
class Options:
    home_assistant: bool = True
    pictures: bool = False
    certificate: str | None = None  # PEM text of the broker's authority, or its own


def find_broker(gallery: Gallery) -> Receiver | None:
    return next((each for each in gallery.receivers() if each.kind == "mqtt"), None)


def address_of(gallery: Gallery, own_url: str | None) -> Address:
    """A server's own URL overrides the stored one."""
    return Address.parse(own_url or gallery.receiver_secrets(BROKER).url or "")


class Mqtt:
    """Subscribes to its own retained topics, so stale names are cleared after a reconnect."""

    def __init__(self, gallery: Gallery, receiver: Receiver, own_url: str | None) -> None:
        self._gallery, self._receiver, self._own_url = gallery, receiver, own_url
        self._address, self._options = address_of(gallery, own_url), Options(**receiver.options)
        topics = self._topics = Topics(self._address.prefix)
        self._retained: dict[str, bytes | None] = {}  # None where the payload is unknown
        self._last: dict[str, int | None] = {}  # each camera's last event
        self._heard: SimpleQueue[MQTTMessage] = SimpleQueue()
        self._revision: int | None = None
        self._review_at = 0.0
        will = topics.status, OFFLINE
        self._broker = Connection(self._address, self._options.certificate, will, self._heard.put)
        self._broker.subscribe([*topics.retained, topics.status, HOME_ASSISTANT_STATUS])

    def send(self, event: Event) -> None:
        topics, content = self._topics, message(event)
        self._broker.publish(topics.events, encoded(content))
        if is_late(event) or not _is_visit(event):
            return
        if event.source and event.source not in self._last and len(self._last) < MAX_CAMERAS:
            self._review()
        if event.person and topics.last_seen(event.person) in self._retained:
            self._retain(topics.last_seen(event.person), event.at.isoformat().encode())
        if event.source in self._last:
            self._last[event.source] = event.id
            self._show(event.source, self._picture(event))
            self._retain(topics.camera(event.source, "last"), _last_visitor(event))
            # QoS 0, so that the broker queues it for no offline client.
            ring = encoded(content | {"event_type": visitor(event)})
            self._broker.publish(topics.camera(event.source, "visitor"), ring, qos=0)

    def keep_up(self) -> None:
        self._broker.require_alive()
        while not self._heard.empty():
            self._note(self._heard.get())
        if self._revision != self._gallery.revision or time.monotonic() >= self._review_at:
            self._review()

    def retire(self) -> None:
        """Clear the retained messages if the broker was removed or replaced."""
        with suppress(NotFoundError):
            if address_of(self._gallery, self._own_url) == self._address:
                return
        for topic in [*self._retained]:
            self._retain(topic, b"")

    def close(self) -> None:
        self._broker.close()

    def _note(self, heard: MQTTMessage) -> None:
        if heard.topic == HOME_ASSISTANT_STATUS:
            doubted = [*self._retained] if heard.payload == ONLINE else []
        elif heard.topic == self._topics.status:  # the will of the server before this one
            doubted = [heard.topic] if heard.payload != ONLINE else []
        else:
            doubted = [heard.topic] if heard.retain and heard.topic not in self._retained else []
        if doubted:
            self._retained |= dict.fromkeys(doubted)
            self._review_at = 0.0

    def _review(self) -> None:
        self._revision, self._review_at = self._gallery.revision, time.monotonic() + _REVIEW_EVERY
        cameras = self._cameras()
        wanted = {self._topics.status: ONLINE} | self._of_cameras(cameras) | self._of_people()
        for topic, payload in (dict.fromkeys(self._retained, b"") | wanted).items():
            self._retain(topic, payload)
        self._retained = dict(wanted)
        last = {name: event.id if event else None for name, event in cameras.items()}
        for name, event in self._last.items():
            if last.get(name) != event:  # it may show somebody who has been forgotten
                self._show(name, b"")
        self._last = last

    def _cameras(self) -> dict[str, Event | None]:
        """With the last visit of each. A recording is a source too, but no camera."""
        cameras: dict[str, Event | None] = {}
        for source in self._gallery.sources():
            events = self._gallery.events(source=source.name, limit=_LOOK_BACK, newest_first=True)
            visits = (e for e in events if self._receiver.wants(e) and _is_visit(e))
            last = next((e for e in visits if not is_late(e, e.stored_at)), None)
            if last or source.stored or source.device_key:
                cameras[source.name] = last
            if len(cameras) == MAX_CAMERAS:
                break
        return cameras

    def _of_cameras(self, cameras: dict[str, Event | None]) -> dict[str, bytes]:
        wanted: dict[str, bytes] = {}
        for name, last in cameras.items():
            if self._options.home_assistant:
                wanted |= self._topics.discover_camera(name, pictures=self._options.pictures)
            wanted[self._topics.camera(name, "last")] = _last_visitor(last) if last else b""
        return wanted

    def _of_people(self) -> dict[str, bytes]:
        wanted: dict[str, bytes] = {}
        people = self._gallery.people() if self._gallery.count_people() <= MAX_PEOPLE else []
        for person in (person for person in people if person.announced):
            if self._options.home_assistant:
                wanted |= self._topics.discover_person(person.name)
            seen = person.last_seen.isoformat() if person.last_seen else ""
            wanted[self._topics.last_seen(person.name)] = seen.encode()
        return wanted

    def _retain(self, topic: str, payload: bytes) -> None:
        if self._retained.get(topic) != payload:
            self._broker.publish(topic, payload, retain=True)
            self._retained[topic] = payload

    def _picture(self, event: Event) -> bytes:
        with suppress(NotFoundError):
            if self._options.pictures and event.has_picture and event.sighting:
                return self._gallery.sighting_face(event.sighting).crop or b""
        return b""

    def _show(self, camera: str, picture: bytes) -> None:
        """Never retained. An empty payload clears the previous visitor's picture."""
        if self._options.pictures:
            self._broker.publish(self._topics.camera(camera, "picture"), picture, qos=0)


def _is_visit(event: Event) -> bool:
    return event.refusal != "no face"


def _last_visitor(event: Event) -> bytes:
    return encoded({"at": event.at.isoformat(), "person": event.person})
