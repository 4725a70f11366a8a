"""The thread that reads the feed of events for one receiver.

The cursor moves only after the receiver has taken an event, so each arrives at least once and in
order.
"""

import logging
import threading
import time
from contextlib import closing, suppress
from typing import Protocol

from stillme.background import Backoff, log_failure
from stillme.errors import NotFoundError, StillmeError
from stillme.gallery import Gallery
from stillme.notify.mqtt import Mqtt
from stillme.notify.webhooks import Webhook
from stillme.records import Event, Receiver

log = logging.getLogger("stillme.notify")

_POLL_EVERY = 0.2  # seconds
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 60.0  # seconds; it doubles from one to the other
_BATCH = 50  # events, which a crash may repeat
_FRESH_FOR = 1.0  # seconds after which a batch is read again, as a name may have been erased


class Channel(Protocol):
    def send(self, event: Event) -> None: ...

    def keep_up(self) -> None:
        """Do periodic work between events."""

    def retire(self) -> None:
        """Clean up after the receiver was changed or removed."""

    def close(self) -> None: ...


class Courier(threading.Thread):
    def __init__(
        self, gallery: Gallery, receiver: Receiver, holder: str, mqtt_url: str | None
    ) -> None:
        super().__init__(name="stillme-courier", daemon=True)
        self.receiver, self.woken = receiver, threading.Event()
        self._gallery, self._holder, self._mqtt_url = gallery, holder, mqtt_url
        self._cursor, self._failing = receiver.cursor, receiver.failure is not None
        self._backoff = Backoff(_FIRST_RETRY, _LONGEST_RETRY)
        self._dismissed = self._changed = False

    def dismiss(self, *, changed: bool = False) -> None:
        self._changed, self._dismissed = changed, True
        self.woken.set()

    def run(self) -> None:
        while not self._dismissed:
            try:
                with closing(self._open()) as channel:
                    while not self._dismissed:
                        channel.keep_up()
                        if not self._deliver(channel):
                            self._wait(_POLL_EVERY)
                    if self._changed:
                        channel.retire()
            except Exception as error:
                if not self._dismissed:
                    self._record(error)
                    self._wait(self._backoff.take())

    def _open(self) -> Channel:
        if self.receiver.kind == "mqtt":
            return Mqtt(self._gallery, self.receiver, self._mqtt_url)
        return Webhook(self._gallery, self.receiver)

    def _deliver(self, channel: Channel) -> bool:
        """Whether there were events."""
        events, start = self._gallery.events(self._cursor, limit=_BATCH), self._cursor
        if events and self._is_outdated():
            self.dismiss(changed=True)
        # A successful connection clears a broker's failure, even with no events to send.
        delivered = self._failing and not events and self.receiver.kind == "mqtt"
        deadline = time.monotonic() + _FRESH_FOR
        try:
            for event in events:
                if self._dismissed or time.monotonic() > deadline:
                    break
                if self.receiver.wants(event):
                    channel.send(event)
                    delivered = True
                self._cursor = event.id
        finally:
            if delivered:
                self._failing = False
                self._backoff.reset()
            if (delivered or self._cursor != start) and not self._gallery.advance_receiver(
                self.receiver.name, self._holder, self._cursor, delivered=delivered
            ):
                self._dismissed = True
        return bool(events)

    def _is_outdated(self) -> bool:
        try:
            return self._gallery.receiver(self.receiver.name).version != self.receiver.version
        except NotFoundError:
            return True

    def _record(self, error: Exception) -> None:
        if not self._failing or not isinstance(error, StillmeError):
            log_failure(log, f"sending to {self.receiver.name} failed, and will be retried", error)
        self._failing = True
        told = str(error) if isinstance(error, StillmeError) else "the server's log says why"
        with suppress(StillmeError):
            self._gallery.fail_receiver(self.receiver.name, self._holder, told)

    def _wait(self, seconds: float) -> None:
        if not self._dismissed:
            self.woken.wait(seconds)
        self.woken.clear()
