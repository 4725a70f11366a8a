"""The thread that runs updates and erases expired records."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stillme.background import Periodic
from stillme.gallery import Gallery
from stillme.records import Update

_LOOK_EVERY = 2.0  # seconds
_SWEEP_EVERY = 30.0
_EARLY_AT = 0.1  # of the buffer: this many new sightings do not wait for the interval
_REST = 4  # times the length of the last update, so that most of the time is left to requests


class Updater:
    """Updates `every` seconds after the first new sighting; never, if that is 0.

    Every server and every `watch` runs one. The gallery's lock allows one update at a time.
    A second finds no new sightings. `on_update` is given each update and its seconds.
    """

    def __init__(
        self,
        gallery: Gallery,
        every: float,
        *,
        on_update: Callable[[Update, float], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self._gallery, self._every = gallery, every
        self._on_update, self._on_failure = on_update, on_failure
        self._due: float | None = None
        self._rested_at = self._next_sweep = 0.0
        interval = min(every or _LOOK_EVERY, _LOOK_EVERY)
        self._periodic = Periodic("stillme-updater", self._step, interval, pause_first=True)

    def start(self) -> None:
        self._periodic.start()

    def stop(self) -> None:
        self._periodic.stop()

    def catch_up(self) -> None:
        """After `stop`: one last update, if any sighting is waiting."""
        with self._reporting_failure():
            if self._every and self._gallery.pending:
                self._update()

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the sightings are kept, and the database may be back soon
            self._on_failure(error)

    def _step(self) -> None:
        with self._reporting_failure():
            self._sweep_if_due()
            if self._update_is_due():
                self._update()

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
        self._rested_at = started + self._every  # applies if the update fails
        update = self._gallery.update()
        taken = time.monotonic() - started
        self._rested_at = time.monotonic() + _REST * taken
        if update.id is not None:
            self._on_update(update, taken)
