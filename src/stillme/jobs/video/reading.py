"""Opening one source with PyAV, reconnecting after a break, and explaining failures."""

import errno
import socket
import ssl
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from stillme.background import Backoff
from stillme.errors import InputError
from stillme.jobs.video import certificates
from stillme.jobs.video.frames import Frame
from stillme.jobs.video.live import Live
from stillme.jobs.video.playlists import Fetcher
from stillme.jobs.video.recordings import Recording
from stillme.jobs.video.sources import SourceState, VideoSource

_TO_CONNECT, _TO_READ, _TO_READ_SEGMENT = 10.0, 5.0, 30.0  # seconds
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 15.0  # before connecting again
_HOPELESS = (av.error.HTTPClientError, av.error.ProtocolNotFoundError, ssl.SSLCertVerificationError)


def _as_keywords(options: dict[str, str]) -> dict[str, Any]:
    """Older PyAV refuses tags that are not UTF-8, and given `options` it can crash on FLV."""
    if av.__version__ < "19":
        return {"container_options": options, "metadata_errors": "replace"}
    return {"options": options}


class Reader:
    def __init__(
        self,
        source: VideoSource,
        state: SourceState,
        start: float | None,
        stop: threading.Event,
        notify: Callable[[str], None],
    ) -> None:
        self._source, self._state, self._start = source, state, start
        self._stop, self._notify = stop, notify
        self._live = Live()
        self._segmented = source.kind == "stream" and ".m3u8" in source.address.lower()
        self._backoff = Backoff(_FIRST_PAUSE, _LONGEST_PAUSE)

    def __iter__(self) -> Generator[Frame | None]:
        """Every frame until the end or `stop`. None marks a break in a live source."""
        name, state = self._source.name, self._state
        while not self._stop.is_set():
            cause = "the stream ended"
            try:
                with self._open() as container:
                    yield from self._read(container)
            except (av.FFmpegError, OSError) as error:
                cause, hopeless = self._explain(error)
                if not self._state.live or (hopeless and not state.frames):
                    raise InputError(f"cannot read video from {name}: {cause}") from None
            finally:
                state.connected = False
            if not self._state.live or self._stop.is_set():
                return
            state.last_error, pause = cause, self._backoff.take()
            self._notify(f"{name}: {cause}; connecting again in {pause:g} s")
            yield None
            self._stop.wait(pause)

    def _open(self) -> InputContainer:
        source = self._source
        extras: dict[str, Any] = {}
        address, kind, options = source.for_ffmpeg()
        if source.kind == "stream":
            trust = certificates.checked(address, source.trust, _TO_CONNECT)
            options |= trust.for_ffmpeg() | {"live_start_index": "-1"}
            if self._segmented and address.lower().startswith("https:"):
                kind, extras["io_open"] = "hls", Fetcher(trust.context(), _TO_CONNECT)
                options |= {"http_persistent": "0", "http_multiple": "0"}
        timeout = (_TO_READ_SEGMENT,) * 2 if self._segmented else (_TO_CONNECT, _TO_READ)
        container: InputContainer = av.open(
            address, "r", kind, timeout=timeout, **extras, **_as_keywords(options)
        )
        if source.kind == "stream" and container.format.name == "hls" and not self._segmented:
            container.close()
            self._segmented = True
            return self._open()
        return container

    def _read(self, container: InputContainer) -> Iterator[Frame]:
        name = self._source.name
        if not container.streams.video:
            raise InputError(f"{name} holds no video")
        if container.streams.video[0].codec_context is None:
            raise InputError(f"{name} is in a format that FFmpeg cannot decode")
        if not self._source.stored:
            self._state.live = self._state.live and not container.duration
        elif container.duration and self._source.address.startswith("http"):
            if not self._state.frames:  # to read it again would repeat its events
                yield from self._counted(Recording(container, None))
            raise OSError(0, "it is a recording, or a stream that has ended")
        if self._state.live:
            timed = self._live.from_segments if self._segmented else self._live.as_they_come
            yield from self._counted(timed(container))
            return
        recording = Recording(container, self._start)
        yield from self._counted(recording)
        if self._stop.is_set():
            return
        if not self._state.frames:
            raise InputError(f"{name} holds no frame that can be decoded")
        if recording.gaps:
            self._notify(f"{name} has no frames from {recording.gaps}")
        if recording.faults:
            raise InputError(f"{name} {'; and '.join(recording.faults)}")

    def _counted(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        state = self._state
        for frame in frames:
            if self._stop.is_set():
                return
            if self._backoff.reset():
                self._notify(f"{self._source.name}: connected")
            state.connected, state.last_frame = True, datetime.now(UTC)
            state.frames += 1
            yield frame

    def _explain(self, error: av.FFmpegError | OSError) -> tuple[str, bool]:
        """The cause, without the URL that full messages contain, and whether it is permanent."""
        if isinstance(error, HTTPError):
            error.close()
            return f"Server returned {error.code} {error.reason}", error.code < 500
        if isinstance(error, URLError) and isinstance(error.reason, OSError):
            error = error.reason
        cause = error.strerror or type(error).__name__
        if isinstance(error, av.error.ExitError | TimeoutError):
            cause = "no answer"
        elif isinstance(error, av.error.InvalidDataError) and not self._state.live:
            cause = "it is not a video, or is cut short or damaged so that its index is lost"
        elif isinstance(error, ssl.SSLCertVerificationError):
            cause = f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
            if self._source.trust is None:
                way = "add it to its settings" if self._source.stored else "give it with --trust"
                cause += f"; to trust a camera's own certificate, {way}"
        elif self._source.kind == "stream":
            cause = _in_plain_words(error, self._source.address) or cause
        return cause, self._source.kind != "stream" or isinstance(error, _HOPELESS)


def _in_plain_words(error: av.FFmpegError | OSError, address: str) -> str | None:
    if isinstance(error, av.error.HTTPUnauthorizedError):
        return "the user name or the password was refused (401)"
    if isinstance(error, av.error.HTTPNotFoundError):
        return "there is no stream at that path (404)"
    if isinstance(error, ConnectionRefusedError):
        return "Connection refused: check the port, and that the camera's stream is switched on"
    if isinstance(error, av.error.InvalidDataError) or error.errno == errno.EINVAL:
        return "what it sends is not network video; it may be a web page, or another protocol"
    # FFmpeg calls a failed look-up an input/output error.
    if isinstance(error, socket.gaierror) or (error.errno == errno.EIO and _is_unknown(address)):
        return "its host name was not found"
    return None


def _is_unknown(address: str) -> bool:
    try:
        socket.getaddrinfo(urlsplit(address).hostname, None)
    except OSError, ValueError:
        return True
    return False
