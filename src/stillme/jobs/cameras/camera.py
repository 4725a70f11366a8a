"""One stored camera, watched in a thread of its own, and tried again whenever it fails."""

import logging
import threading
import time

from stillme.background import Backoff
from stillme.errors import StillmeError
from stillme.gallery import Gallery
from stillme.jobs.video import SourceState, VideoSource, Watcher, certificates
from stillme.records import CameraState, Source

log = logging.getLogger("stillme.cameras")
# Seconds before a camera that refused is tried again. Some lock an account that is tried often.
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0
_TICK = 0.25
_TO_FINISH = 3.0  # seconds to decide the open tracks


class Camera:
    def __init__(self, gallery: Gallery, source: Source) -> None:
        self.source, self._gallery = source, gallery
        self.state = CameraState(connected=False)
        self._backoff = Backoff(_FIRST_PAUSE, _LONGEST_PAUSE)
        self._stopping, self._deadline = threading.Event(), 0.0
        self._thread = threading.Thread(target=self._run, name="stillme-camera", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, *, finish: bool) -> None:
        """Returns at once. With `finish`, the open tracks are still decided."""
        self._deadline = time.monotonic() + (_TO_FINISH if finish else 0)
        self._stopping.set()

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._watch()
            except Exception as error:
                if isinstance(error, StillmeError):
                    self._fail(error.problem, error.advice)
                else:
                    self._fail(f"unexpected {type(error).__name__}")
                    log.exception("%s failed", self.source.name)
            self._stopping.wait(self._backoff.take())

    def _watch(self) -> None:
        name = self.source.name
        url = self._gallery.source_url(name)
        if url is None:
            return
        with (
            certificates.as_file(self.source.certificate) as trust,
            Watcher(self._gallery, notify=log.info) as watcher,
        ):
            watcher.start(VideoSource.of_camera(name, url, trust))
            while not self._stopping.is_set():
                watcher.poll(_TICK)
                state = watcher.states()[name]
                if state.failure:
                    raise state.failure
                self._note(state)
            watcher.stop(name)
            while watcher.running and time.monotonic() < self._deadline:
                watcher.poll(_TICK)

    def _note(self, state: SourceState) -> None:
        if state.connected:
            self._backoff.reset()
        error = None if state.connected else state.last_error or self.state.error
        self.state = CameraState(state.connected, state.last_frame or self.state.last_frame, error)

    def _fail(self, cause: str, advice: str = "") -> None:
        """The advice, which names commands, is only logged: the console shows the state."""
        if cause != self.state.error:
            log.warning("%s: %s", self.source.name, f"{cause}; {advice}" if advice else cause)
        self.state = CameraState(False, self.state.last_frame, cause)
