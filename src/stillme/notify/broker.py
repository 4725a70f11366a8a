"""One connection to an MQTT broker. When it is lost, the caller makes another."""

import re
import ssl
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from stillme.errors import InputError
from stillme.notify.messages import DeliveryError
from stillme.records.addresses import BROKER_SCHEMES, checked_url

_PATIENCE = 10  # seconds for the broker to acknowledge
_KEEP_ALIVE = 30  # seconds; the broker sends the last will after half as long again
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_PREFIX = re.compile(r"[\w-]+(/[\w-]+)*", re.ASCII)


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool
    prefix: str  # of every topic
    user: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = urlsplit(checked_url(url, BROKER_SCHEMES))
        prefix = parts.path.strip("/") or "stillme"
        if parts.query or parts.fragment or not _PREFIX.fullmatch(prefix):
            raise InputError(
                "a broker's URL is mqtt://USER:PASSWORD@HOST:PORT/PREFIX, with a prefix of "
                "letters, digits, - and _; in a password, write / ? # as %2F %3F %23"
            )
        user, password = (text and unquote(text) for text in (parts.username, parts.password))
        port, tls = parts.port or _PORTS[parts.scheme], parts.scheme == "mqtts"
        return cls(parts.hostname or "", port, tls, prefix, user, password)


def trusting(certificate: str | None) -> ssl.SSLContext:
    """The system's authorities, or only the given PEM text."""
    try:
        context = ssl.create_default_context(cadata=certificate or None)
    except ssl.SSLError, TypeError:
        raise InputError("the certificate is not in PEM form") from None
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


class Connection:
    """`will` is a topic and its retained payload. `on_message` runs on another thread."""

    def __init__(
        self,
        address: Address,
        certificate: str | None,
        will: tuple[str, bytes] | None = None,
        on_message: Callable[[MQTTMessage], None] = lambda _: None,
    ) -> None:
        self._will, self._changed = will, threading.Condition()
        self._answers: dict[int | None, ReasonCode] = {}  # by message id; None for connecting
        self._lost = False
        # MQTT 5, since only it reports a publish that the broker refuses.
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False
        )
        client.on_connect = lambda _c, _u, _f, reason, _p: self._answered(None, reason)
        client.on_publish = lambda _c, _u, number, reason, _p: self._answered(number, reason)
        client.on_disconnect = self._disconnected
        client.on_message = lambda _c, _u, received: on_message(received)
        if address.user:
            client.username_pw_set(address.user, address.password)
        if address.tls:
            client.tls_set_context(trusting(certificate))
        if will:
            client.will_set(*will, qos=1, retain=True)
        try:
            client.connect(address.host, address.port, _KEEP_ALIVE)
        except (OSError, UnicodeError) as error:
            raise DeliveryError(f"the broker cannot be reached: {error}") from None
        client.loop_start()
        try:
            self._await(None, "the connection")
        except DeliveryError:
            self.close()
            raise

    def subscribe(self, topics: Sequence[str]) -> None:
        self._client.subscribe([(topic, 0) for topic in topics])

    def publish(self, topic: str, payload: bytes, *, retain: bool = False, qos: int = 1) -> None:
        """With QoS 1 it returns once the broker has taken the message."""
        self.require_alive()
        sent = self._client.publish(topic, payload, qos, retain)
        self._await(sent.mid, f"a message under {topic.partition('/')[0]}/")

    def require_alive(self) -> None:
        if self._lost:
            raise DeliveryError("the connection to the broker was lost")

    def close(self) -> None:
        if self._will and self._client.is_connected():
            with suppress(DeliveryError):  # a broker drops the will on a clean disconnect
                self.publish(*self._will, retain=True, qos=0)
        self._client.disconnect()
        self._client.loop_stop()

    def _await(self, number: int | None, what: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: number in self._answers or self._lost, _PATIENCE)
            answer = self._answers.pop(number, None)
        if answer is None:
            self.require_alive()
            raise DeliveryError(f"the broker did not answer within {_PATIENCE} s")
        if answer.is_failure:
            raise DeliveryError(f"the broker refused {what}: {answer}")

    def _answered(self, number: int | None, reason: ReasonCode) -> None:
        with self._changed:
            self._answers[number] = reason
            self._changed.notify_all()

    def _disconnected(self, *_: Any) -> None:
        with self._changed:
            self._lost = True
            self._changed.notify_all()
