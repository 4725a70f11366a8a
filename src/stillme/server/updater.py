"""The thread that keeps the gallery up to date, so that no cron job is needed."""

import threading
import time

from stillme.errors import StillmeError
from stillme.gallery import Gallery
from stillme.server.failures import log
from stillme.server.metrics import Metrics

_LOOK_EVERY = 2.0  # seconds
_SWEEP_EVERY = 30.0
_EARLY_AT = 0.1  # of the buffer: this many new sightings do not wait for the interval
_REST = 4  # times the length of the last update, so that most of the time is left to requests


class Updater:
    """Updates `every` seconds after sightings begin to gather; never, if that is 0.

    Every server runs one. The gallery's lock lets one update at a time, and the next finds
    nothing left to do.
    """

    def __init__(self, gallery: Gallery, metrics: Metrics, every: float) -> None:
        self._gallery, self._metrics, self._every = gallery, metrics, every
        self._due: float | None = None
        self._rested_at = self._next_sweep = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="stillme-updater", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _loop(self) -> None:
        while not self._stopping.wait(min(self._every or _LOOK_EVERY, _LOOK_EVERY)):
            try:
                self._sweep_if_due()
                if self._update_is_due():
                    self._update()
            except Exception as error:  # the database may be back by the next look
                self._metrics.updates.labels("failed").inc()
                unexpected = not isinstance(error, StillmeError)
                log.error("background work failed: %s", error, exc_info=unexpected)

    def _sweep_if_due(self) -> None:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_EVERY
            self._gallery.sweep()

    def _update_is_due(self) -> bool:
        now = time.monotonic()
        if not self._every or not (pending := self._gallery.pending):
            self._due = None
            return False
        self._due = self._due or now + self._every
        crowded = pending >= _EARLY_AT * self._gallery.settings.max_sightings
        return now >= self._rested_at and (crowded or now >= self._due)

    def _update(self) -> None:
        started, self._due = time.monotonic(), None
        self._rested_at = started + self._every  # stands if the update fails
        update = self._gallery.update()
        taken = time.monotonic() - started
        self._rested_at = time.monotonic() + _REST * taken
        if update.id is None:
            return
        self._metrics.updates.labels("done").inc()
        self._metrics.update_seconds.observe(taken)
        counts = {change: len(getattr(update, change)) for change in ("learned", "dropped", "held")}
        for change, count in counts.items():
            self._metrics.changes.labels(change).inc(count)
        summary = ", ".join(f"{count} {change}" for change, count in counts.items())
        log.info("update %d: %d sightings, %s", update.id, update.sightings, summary)
