"""Two threads for one source: one decodes, and the other finds and tracks faces."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from queue import Full, Queue

from stillme.jobs.video.attempts import Look
from stillme.jobs.video.frames import Frame, best_lit
from stillme.jobs.video.reading import Reader
from stillme.jobs.video.searching import Searcher
from stillme.jobs.video.sources import SourceState, VideoSource
from stillme.jobs.video.tracking import Tracker
from stillme.records import Region
from stillme.vision import FaceReader

_TICK = 0.1  # seconds between checks for `abandon` while the queue is full


@dataclass(frozen=True)
class Report:
    """Looks that are due. With none, the source is finished, perhaps by a failure."""

    follower: Follower
    looks: tuple[Look, ...] = ()
    failure: Exception | None = None


class Handover:
    """A one-slot queue from the decoder to the search. None marks a break in the stream."""

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._waiting: list[Frame | None] = []
        self._closed = False

    def put(self, frame: Frame | None) -> None:
        """Waits for the slot until the frame is due, and then replaces the waiting frame."""
        with self._changed:
            if self._waiting:
                due = inf if frame is None or self._waiting[0] is None else frame.due
                patience = None if due == inf else due - time.monotonic()
                self._changed.wait_for(lambda: self._closed or not self._waiting, patience)
            if not self._closed:
                self._waiting = [frame]
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def __iter__(self) -> Handover:
        return self

    def __next__(self) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._waiting)
            if not self._waiting:
                raise StopIteration
            self._changed.notify_all()
            return self._waiting.pop()


class Follower:
    def __init__(
        self,
        source: VideoSource,
        reader: FaceReader,
        rate: float,
        start: float | None,
        reports: Queue[Report],
        notify: Callable[[str], None],
        region: Region | None = None,
    ) -> None:
        self.source, self.state = source, SourceState(live=source.kind != "file")
        self._stopping, self._abandoned = threading.Event(), threading.Event()
        self._frames = best_lit(Reader(source, self.state, start, self._stopping, notify), rate)
        self._handover, self._reports = Handover(), reports
        self._failure: Exception | None = None
        self._searcher = Searcher(reader.pipeline, self.state, region)
        self._tracker = Tracker(reader.pipeline.describe, reader.spec.table)
        self._decoding = threading.Thread(target=self._decode, daemon=True)
        self._tracking = threading.Thread(target=self._track, daemon=True)

    def start(self) -> None:
        self._decoding.start()
        self._tracking.start()

    def stop(self) -> None:
        """Its open tracks are reported, and then its end."""
        self._stopping.set()
        self._handover.close()

    def abandon(self) -> None:
        self._abandoned.set()
        self.stop()

    def join(self, deadline: float) -> None:
        """A read cannot be interrupted, so one that outlasts `deadline` is left to time out."""
        self._tracking.join()
        self._decoding.join(max(deadline - time.monotonic(), 0))

    def _decode(self) -> None:
        try:
            for frame in self._frames:
                self._handover.put(frame)
        except Exception as error:
            self._failure = error
        self._handover.close()

    def _track(self) -> None:
        tracker = self._tracker
        try:
            for frame in self._handover:
                if frame is None:
                    self._report(tracker.finish())
                elif (views := self._searcher(frame, tracker.following)) or tracker.following:
                    self._report(tracker.step(views, frame.offset))
            self._report(tracker.finish())
        except Exception as error:
            self._failure = error
            self.stop()
        self._send(Report(self, failure=self._failure))

    def _report(self, looks: list[Look]) -> None:
        if looks:
            self._send(Report(self, tuple(looks)))

    def _send(self, report: Report) -> None:
        while not self._abandoned.is_set():
            with suppress(Full):
                self._reports.put(report, timeout=_TICK)
                return
