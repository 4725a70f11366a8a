"""Decoding a live source without falling behind."""

import time
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from math import inf

import av
from av.container import InputContainer

from stillme.jobs.video.frames import Frame, FrameMaker, frame_interval

_MOST_LAG = 1.0  # seconds
_WAITED = 0.005  # a read that took this long found nothing queued
_WAITED_FOR_SEGMENT = 0.25
_LONGEST_STEP = 60.0  # between timestamps; a longer or negative step is a discontinuity
_REMEMBERED_PACKETS = 2000


class Lag:
    """When decoding itself is too slow for a live source, it jumps to the next key frame."""

    def __init__(self) -> None:
        self._on_time: float | None = None  # our clock less the stream's, with nothing queued
        self._skipping = False

    def must_skip(self, now: float, stamp: float | None, key: bool, *, waited: bool) -> bool:
        if stamp is None:
            return False
        if waited or self._on_time is None or now - stamp < self._on_time:
            self._on_time = now - stamp
        late = now - stamp - self._on_time > _MOST_LAG
        self._skipping = not key and (late or self._skipping)
        return self._skipping


class Live:
    """One source, over all its connections."""

    def __init__(self) -> None:
        self._began, self._offset = time.monotonic(), 0.0
        self._played: deque[tuple[int | None, int]] = deque(maxlen=_REMEMBERED_PACKETS)

    def as_they_come(self, container: InputContainer) -> Iterator[Frame]:
        """Timed by arrival, since the timestamps of MJPEG and of many cameras are unreliable."""
        make = FrameMaker(container.streams.video[0])
        for packet, _ in _packets(container, _WAITED):
            now = time.monotonic()
            for video in _decoded(packet):
                yield make(video, now - self._began, time.time(), now)

    def from_segments(self, container: InputContainer) -> Iterator[Frame]:
        """Timed by the stream, since a segment delivers seconds of video at once.

        A frame is due when a player would show it. What an earlier connection gave is left out.
        """
        stream, played = container.streams.video[0], set(self._played)
        make, step = FrameMaker(stream), frame_interval(stream)
        self._offset = max(self._offset, time.monotonic() - self._began)
        stamp, due, epoch = None, -inf, inf
        for packet, waited in _packets(container, _WAITED_FOR_SEGMENT):
            if waited or due == -inf:
                due = time.monotonic()
            videos = _decoded(packet)
            if (mark := (packet.pts, zlib.crc32(memoryview(packet)))) in played:
                continue
            self._played.append(mark)
            for video in videos:
                passed = 0.0 if stamp is None or video.time is None else video.time - stamp
                passed, stamp = passed if 0 < passed < _LONGEST_STEP else step, video.time
                self._offset, due = self._offset + passed, due + passed
                # A frame's time cannot be after its arrival. The 0.1% allows for clock drift.
                epoch = min(epoch + passed / 1000, time.time() - self._offset)
                yield make(video, self._offset, epoch + self._offset, due)


def _packets(
    container: InputContainer, wait: float
) -> Iterator[tuple[av.Packet[av.VideoStream], bool]]:
    """The packets that are not skipped, each with whether reading it took `wait` seconds."""
    stream = container.streams.video[0]
    lag, tick, asked = Lag(), float(stream.time_base or 0), time.monotonic()
    for packet in container.demux(stream):
        now = time.monotonic()
        stamp, waited = None if packet.dts is None else packet.dts * tick, now - asked > wait
        if not lag.must_skip(now, stamp, packet.is_keyframe, waited=waited):
            yield packet, waited
        asked = time.monotonic()


def _decoded(packet: av.Packet[av.VideoStream]) -> list[av.VideoFrame]:
    with suppress(av.error.InvalidDataError):  # one damaged packet costs only its own frames
        return packet.decode()
    return []
