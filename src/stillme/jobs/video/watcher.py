"""Sources that start and stop while others run, and the decisions on their tracks."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib.util import find_spec
from queue import Empty, Queue
from typing import TYPE_CHECKING, Self

from stillme.errors import (
    ConflictError,
    EncryptionKeyError,
    InputError,
    ModelError,
    SourceOffError,
    StorageError,
)
from stillme.gallery import Gallery
from stillme.gallery.samples import seconds
from stillme.jobs.video.certificates import read_certificates
from stillme.jobs.video.deciding import Decider, TrackEvent
from stillme.jobs.video.sources import SourceState, VideoSource
from stillme.vision import FaceReader, find_model, load_liveness

if TYPE_CHECKING:
    from stillme.jobs.video.follower import Follower, Report

log = logging.getLogger("stillme.watch")
_WAITING = 256  # reports; beyond that recordings pause, and live sources drop frames
_RETRY_AFTER = 0.5  # seconds
_TO_CLOSE = 1.0


def require_pyav() -> None:
    if find_spec("av") is None:
        raise InputError("watching video needs the `video` extra; get it with: pip install av")


class Watcher:
    """Follows each source in threads of its own. Tracks are decided in the thread that polls.

    `start`, `stop` and `states` may be called from any thread. It does not update the gallery.
    """

    def __init__(
        self,
        gallery: Gallery,
        *,
        rate: float = 10.0,
        learn: bool = True,
        false_accept_rate: float | None = None,
        liveness: bool | None = None,
        notify: Callable[[str], None] = log.info,
    ) -> None:
        require_pyav()
        if not 0 < rate <= 1000:
            raise InputError(f"rate must be above 0 and at most 1,000, not {rate}")
        settings = gallery.settings
        if settings.cropped:
            raise ConflictError(
                "this gallery takes cropped photos, so it cannot find faces in video"
            )
        settings.require_no_looser(false_accept_rate)
        self._gallery, self._model, self._notify = gallery, settings.model, notify
        self._rate, self._liveness = rate, liveness
        self._new_decider = partial(
            Decider, gallery, learn=learn, false_accept_rate=false_accept_rate
        )
        self._deciders: dict[str, Decider] = {}
        self._reader = FaceReader(find_model(settings.model), threads=1)
        self._followers: dict[str, Follower] = {}
        self._lock = threading.Lock()
        self._reports: Queue[Report] = Queue(_WAITING)
        self._undecided: Report | None = None
        self._retry_at = 0.0
        self.storage_error: StorageError | None = None  # set while the database is unreachable

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, source: VideoSource, *, began: datetime | None = None) -> None:
        """`began` is a recording's start. A name can be reused once its source has ended."""
        from stillme.jobs.video.follower import Follower

        if source.trust:
            read_certificates(source.trust)
        start = None if began is None else seconds(began)
        from_camera = source.kind != "file" if self._liveness is None else self._liveness
        rules = self._gallery.source_rules(source.name, from_camera=from_camera)
        if not rules.enabled:
            raise SourceOffError(f"the source {source.name} is switched off")
        if rules.liveness != "off":
            load_liveness()  # to fail now, not at the first face
        follower = Follower(
            source, self._reader, self._rate, start, self._reports, self._notify, rules.region
        )
        with self._lock:
            if source.name in self._followers and self._followers[source.name].state.running:
                raise ConflictError(f"{source.name} is being watched already")
            self._followers[source.name] = follower
            self._deciders[source.name] = self._new_decider(source.name, from_camera=from_camera)
            follower.start()

    def stop(self, name: str) -> None:
        """Returns at once. The source runs until `poll` has decided its open tracks."""
        with self._lock:
            if name not in self._followers:
                raise InputError(f"no source is called {name}")
            self._followers[name].stop()

    def states(self) -> dict[str, SourceState]:
        with self._lock:
            return {name: replace(each.state) for name, each in self._followers.items()}

    @property
    def running(self) -> bool:
        with self._lock:
            return any(each.state.running for each in self._followers.values())

    def poll(self, timeout: float) -> list[TrackEvent]:
        """The next decisions, or none. They are queued while the database is unreachable."""
        if self._undecided is None:
            try:
                self._undecided = self._reports.get(timeout=timeout)
            except Empty:
                return []
        elif (wait := self._retry_at - time.monotonic()) > 0:
            time.sleep(min(wait, timeout))
            return []
        report, self._undecided = self._undecided, None
        if not report.follower.state.running:  # the source was abandoned meanwhile
            return []
        if report.looks:
            return self._decide(report)
        report.follower.state.end(report.failure)
        return []

    def close(self) -> None:
        """Ends every source, and drops the tracks that are not decided."""
        with self._lock:
            followers = list(self._followers.values())
        for follower in followers:
            follower.abandon()
        deadline = time.monotonic() + _TO_CLOSE
        for follower in followers:
            follower.join(deadline)
            follower.state.end()

    def _decide(self, report: Report) -> list[TrackEvent]:
        try:
            if self._gallery.settings.model != self._model:
                raise ConflictError("the gallery has moved to another model; start watching again")
            events = self._deciders[report.follower.source.name](report.looks)
        except (SourceOffError, ModelError) as error:  # these concern only this source
            report.follower.abandon()
            report.follower.state.end(error)
            return []
        except EncryptionKeyError:
            raise
        except StorageError as error:
            if self.storage_error is None:
                self._notify(f"{error}; tracks wait until it is back")
            self.storage_error, self._undecided = error, report
            self._retry_at = time.monotonic() + _RETRY_AFTER
            return []
        if self.storage_error:
            self.storage_error = None
            self._notify("the gallery is back")
        return events
