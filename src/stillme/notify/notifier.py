"""Running a courier for each receiver whose lease this server holds."""

import time
import uuid
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

from stillme.background import Periodic, logging_failures
from stillme.errors import ConflictError, InputError, StillmeError
from stillme.gallery import Gallery
from stillme.notify.broker import Address, Connection, trusting
from stillme.notify.courier import Courier, log
from stillme.notify.messages import encoded, message, trial_event
from stillme.notify.mqtt import BROKER, Options, address_of, find_broker
from stillme.notify.topics import Topics
from stillme.records import LEASE_SECONDS, Receiver

_LOOK_EVERY = 1.0  # seconds, for changed receivers
_FINISH_WITHIN = 2.0  # seconds allowed for a delivery on stopping; it is repeated on restart


class Notifier:
    """`mqtt_url` is this server's own broker, which overrides a stored one and is never stored."""

    def __init__(self, gallery: Gallery, mqtt_url: str | None = None) -> None:
        self._gallery, self.mqtt_url, self._holder = gallery, mqtt_url, uuid.uuid4().hex
        self._couriers: dict[str, Courier] = {}
        step = logging_failures(self._look, log, "the receivers cannot be read")
        self._periodic = Periodic("stillme-notifier", step, _LOOK_EVERY)
        self._renew_at = 0.0
        if mqtt_url:
            Address.parse(mqtt_url)
            if find_broker(gallery) is None:
                self.set_broker(None, Options())

    def set_broker(self, url: str | None, options: Options) -> Receiver:
        """Without a `url`, the one in use stays."""
        stored = find_broker(self._gallery)
        if url is not None:
            self._require_no_own_url()
            Address.parse(url)
        elif not (self.mqtt_url or (stored and stored.url)):
            raise InputError("give the broker's URL, such as mqtt://USER:PASSWORD@HOST")
        trusting(options.certificate)
        given: dict[str, Any] = {} if url is None else {"url": url}
        broker = self._gallery.set_receiver(BROKER, kind="mqtt", options=asdict(options), **given)
        self.wake()
        return broker

    def remove_broker(self) -> None:
        self._require_no_own_url()
        self._gallery.remove_receiver(BROKER)
        self.wake()

    def try_broker(self) -> None:
        """Publish a test event on the events topic only. Raises DeliveryError."""
        options = Options(**self._gallery.receiver(BROKER).options)
        address = address_of(self._gallery, self.mqtt_url)
        with closing(Connection(address, options.certificate)) as connection:
            connection.publish(Topics(address.prefix).events, encoded(message(trial_event())))
        self.wake()

    def start(self) -> None:
        self._periodic.start()

    def wake(self) -> None:
        """Read the receivers again now, and retry those that are backing off."""
        self._periodic.wake()
        for courier in [*self._couriers.values()]:
            courier.woken.set()

    def stop(self) -> None:
        self._periodic.stop()
        deadline = time.monotonic() + _FINISH_WITHIN
        for courier in self._couriers.values():
            courier.dismiss()
        for name, courier in self._couriers.items():
            courier.join(max(deadline - time.monotonic(), 0))
            with suppress(StillmeError):
                self._gallery.release_receiver(name, self._holder)

    def _require_no_own_url(self) -> None:
        if self.mqtt_url:
            raise ConflictError("this server's broker is set by STILLME_MQTT_URL")

    def _look(self) -> None:
        wanted = {
            receiver.name: receiver
            for receiver in self._gallery.receivers()
            if receiver.enabled and (receiver.url or (receiver.kind == "mqtt" and self.mqtt_url))
        }
        if renewing := time.monotonic() >= self._renew_at:
            self._renew_at = time.monotonic() + LEASE_SECONDS / 3
        for name, courier in [*self._couriers.items()]:
            if name not in wanted or wanted[name].version != courier.receiver.version:
                courier.dismiss(changed=True)
                courier.join(_LOOK_EVERY)
            elif renewing and self._gallery.lease_receiver(name, self._holder) is None:
                courier.dismiss()
            if not courier.is_alive():
                del self._couriers[name]
        for name in wanted.keys() - self._couriers.keys():
            free = wanted[name].holder in (None, self._holder)
            if free and (leased := self._gallery.lease_receiver(name, self._holder)):
                courier = Courier(self._gallery, leased, self._holder, self.mqtt_url)
                self._couriers[name] = courier
                courier.start()
