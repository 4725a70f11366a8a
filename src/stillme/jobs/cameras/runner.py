"""Starting and stopping this server's cameras to match the stored sources and their leases."""

import os
import socket
import time
from contextlib import suppress
from math import inf
from uuid import uuid4

from stillme.background import Periodic, logging_failures
from stillme.errors import StillmeError
from stillme.gallery import Gallery
from stillme.jobs.cameras.camera import Camera, log
from stillme.records import CameraState, Source
from stillme.records.sources import LEASE_SECONDS

_LOOK_EVERY = 2.0  # seconds
_RENEW_EVERY = LEASE_SECONDS / 4


class CameraRunner:
    """Watches each source that has a URL, is switched on, and that no other server watches.

    While the database is unreachable, the cameras keep running and their decisions are queued.
    """

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self.holder = f"{socket.gethostname()[:40]}:{os.getpid()}:{uuid4().hex[:6]}"
        self._cameras: dict[str, Camera] = {}
        self._renewed: dict[str, tuple[float, CameraState]] = {}
        step = logging_failures(self._look, log, "cannot manage the cameras")
        self._periodic = Periodic("stillme-cameras", step, _LOOK_EVERY)

    def start(self) -> None:
        self._periodic.start()

    def wake(self) -> None:
        """Read the sources again now."""
        self._periodic.wake()

    def stop(self) -> None:
        """Decides the open tracks, and releases the leases for another server."""
        self._periodic.stop()
        for camera in self._cameras.values():
            camera.stop(finish=True)
        for camera in self._cameras.values():
            camera.join()
        with suppress(StillmeError):  # the leases run out by themselves
            for name in self._cameras:
                self._gallery.release_source(name, self.holder)

    def _look(self) -> None:
        wanted = {s.name: s for s in self._gallery.sources() if s.url and s.enabled}
        for name, camera in list(self._cameras.items()):
            changed = name not in wanted or wanted[name].version != camera.source.version
            if changed or not self._renew(camera):
                self._drop(name)
        for source in wanted.values():
            if source.name not in self._cameras and source.watcher in (None, self.holder):
                self._take(source)

    def _renew(self, camera: Camera) -> bool:
        name, state, now = camera.source.name, camera.state, time.monotonic()
        at, told = self._renewed.get(name, (-inf, state))
        unchanged = (told.connected, told.error) == (state.connected, state.error)
        if unchanged and now - at < _RENEW_EVERY:
            return True
        held = self._gallery.lease_source(name, self.holder, state)
        self._renewed[name] = now, state
        return held

    def _take(self, source: Source) -> None:
        camera = Camera(self._gallery, source)
        self._renewed.pop(source.name, None)
        if self._renew(camera):
            self._cameras[source.name] = camera
            camera.start()

    def _drop(self, name: str) -> None:
        """Its open tracks are dropped, since their settings or lease no longer apply."""
        self._cameras.pop(name).stop(finish=False)
        self._renewed.pop(name, None)
        self._gallery.release_source(name, self.holder)
