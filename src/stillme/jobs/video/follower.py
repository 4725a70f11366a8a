"""Two threads for one source: one decodes, and the other finds and tracks faces."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import floor
from queue import Empty, Full, Queue
from typing import Any

from av.video.reformatter import VideoReformatter

from stillme.jobs.video.frames import Frame
from stillme.jobs.video.sources import Source
from stillme.jobs.video.tracking import Choice, Tracker, View
from stillme.vision import FaceReader

TICK = 0.1  # seconds between looks at a stop signal
_SAME_PERSON_RATE = 1e-4  # a track goes on only with a face that fewer strangers would match
_END = object()


@dataclass(frozen=True)
class Report:
    """Tracks to decide. With none, the source is finished, perhaps by an error."""

    source: Source
    choices: tuple[Choice, ...] = ()
    error: BaseException | None = None


class Follower:
    def __init__(
        self,
        source: Source,
        frames: Iterator[Frame | None],
        reader: FaceReader,
        rate: float,
        reports: "Queue[Report]",
        abandoned: threading.Event,
    ) -> None:
        self._source, self._frames, self._rate = source, frames, rate
        self._reports, self._abandoned = reports, abandoned
        self._pipeline, table = reader.pipeline, reader.spec.table
        alike = table.score_at(_SAME_PERSON_RATE) if table else -1.0
        self._tracker = Tracker(self._pipeline.describe, alike)
        self._waiting: Queue[Any] = Queue(1)
        self._threads = [
            threading.Thread(target=self._guarded, args=(work,), daemon=True)
            for work in (self._decode, self._track)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # raised again in the caller's thread
            self._put(self._reports, Report(self._source, error=error))

    def _decode(self) -> None:
        turn = None
        for frame in self._frames:
            if frame is not None:
                if turn == (turn := floor(frame.offset * self._rate + 0.01)):
                    continue
                if frame.live:  # a frame that is still waiting gives way to this newer one
                    with suppress(Empty):
                        self._waiting.get_nowait()
            self._put(self._waiting, frame)
        self._put(self._waiting, _END)

    def _track(self) -> None:
        converter = VideoReformatter()
        while not self._abandoned.is_set():
            try:
                frame = self._waiting.get(timeout=TICK)
            except Empty:
                continue
            if isinstance(frame, Frame):
                cutouts = self._pipeline.locate(frame.picture(converter), thorough=False)
                views = [View.of(c, c.found, frame.offset, frame.at) for c in cutouts if c.found]
                choices = self._tracker.step(views, frame.offset)
            else:
                choices = self._tracker.finish()
            if choices:
                self._put(self._reports, Report(self._source, tuple(choices)))
            if frame is _END:
                self._put(self._reports, Report(self._source))
                return

    def _put(self, queue: "Queue[Any]", item: object) -> None:
        while not self._abandoned.is_set():
            with suppress(Full):
                queue.put(item, timeout=TICK)
                return
