"""Decoding a recording by its own timestamps, and reporting missing frames."""

import time
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer

from stillme.jobs.video.frames import Frame, FrameMaker, frame_interval

# These state their length. For the others FFmpeg estimates it from what is there.
_STATING_LENGTH = {"mov", "matroska", "avi", "flv", "asf", "hls"}
_SHORT_BY = 0.5  # seconds
_GAP, _GAP_IN_FRAMES = 1.0, 5  # a pause between frames is a gap when it exceeds both
_MOST_FAILED_READS = 100
_MOST_LISTED = 5


class Spans:
    """Stretches of time, added in order. Those within a second of each other are joined."""

    def __init__(self) -> None:
        self._spans: list[tuple[float, float]] = []

    def __bool__(self) -> bool:
        return bool(self._spans)

    def add(self, begin: float, end: float) -> None:
        if self._spans and begin <= self._spans[-1][1] + 1:
            earlier = self._spans.pop()
            begin, end = min(begin, earlier[0]), max(end, earlier[1])
        self._spans.append((max(begin, 0), max(end, 0)))

    def __str__(self) -> str:
        listed = ", ".join(f"{a:.1f} to {b:.1f} s" for a, b in self._spans[:_MOST_LISTED])
        more = len(self._spans) - _MOST_LISTED
        return f"{listed} and {more} more places" if more > 0 else listed


class Recording:
    """Iterate to the end, and then read `faults` and `gaps`."""

    def __init__(self, container: InputContainer, start: float | None) -> None:
        self._container, self._stream = container, container.streams.video[0]
        # By default it has just ended, so that no sighting lies in the future.
        self._start = time.time() - self._duration if start is None else start
        self._step = frame_interval(self._stream)
        self._reached = 0.0  # by any stream, since the sound may outlast the picture
        self._broken = False  # since the last frame
        self._damaged = Spans()
        self.gaps = Spans()  # perhaps on purpose, as when a camera records only on motion
        self.faults: list[str] = []

    def __iter__(self) -> Iterator[Frame]:
        make, first = FrameMaker(self._stream), None
        offset = -self._step
        for video in self._decoded():
            if first is None:
                first = video.time
            stamped = offset if video.time is None else video.time - (first or 0)
            before, offset = offset, stamped if stamped > offset else offset + self._step
            concealed = getattr(video, "decode_error_flags", 0)  # older PyAV does not tell
            if self._broken or video.is_corrupt or concealed:
                self._damaged.add(before, offset + self._step)
            elif offset - before > max(_GAP, _GAP_IN_FRAMES * self._step):
                self.gaps.add(before, offset)
            self._broken = False
            yield make(video, offset, self._start + offset)
        self._account(offset + self._step)

    @property
    def _duration(self) -> float:
        return (self._container.duration or 0) / av.time_base

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """Skips damaged packets and continues."""
        failed_reads = 0
        while failed_reads < _MOST_FAILED_READS:
            try:
                for packet in self._container.demux():
                    if packet.pts is not None or packet.dts is not None:
                        end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                        self._reached = max(self._reached, end * float(packet.time_base or 0))
                    if packet.stream is self._stream:
                        failed_reads = 0
                        self._broken |= packet.is_corrupt
                        try:
                            yield from self._stream.decode(packet)
                        except av.FFmpegError:
                            self._broken = True
                return
            except av.error.InvalidDataError:
                self._broken, failed_reads = True, failed_reads + 1
        with suppress(av.FFmpegError):
            yield from self._stream.decode(None)

    def _account(self, end: float) -> None:
        kind, stated = self._container.format.name.split(",")[0], self._duration
        if kind == "avi":  # FFmpeg scales its duration to the size of the file
            stated = self._stream.frames * float(self._stream.time_base or 0)
        cut = kind in _STATING_LENGTH and self._reached < stated - max(_SHORT_BY, 2 * self._step)
        if self._broken and not cut:
            self._damaged.add(end, max(stated, end + self._step))
        if self._damaged:
            self.faults.append(f"is damaged: frames were skipped or spoilt from {self._damaged}")
        if cut:
            self.faults.append(f"is cut short: {end:.1f} to {stated:.1f} s is missing")
