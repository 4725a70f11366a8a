"""Testing a camera's URL by reading one frame."""

import threading
from concurrent.futures import Future, wait
from contextlib import closing
from io import BytesIO
from typing import NamedTuple

from stillme.errors import InputError
from stillme.jobs.video import SourceState, VideoSource, certificates
from stillme.jobs.video.watcher import require_pyav

_PATIENCE = 15.0  # seconds
_NAME = "the camera"
_LARGEST = (1280, 1280)
_RATE = 4  # the best lit frame of a quarter of a second is shown


class CameraProbe(NamedTuple):
    jpeg: bytes  # at most 1,280 pixels a side
    width: int  # of the camera's own picture
    height: int


def probe_camera(url: str, *, trust: str | None = None) -> CameraProbe:
    """`trust` is a certificate as PEM text. An InputError names the fault, and never the URL."""
    require_pyav()
    answer: Future[CameraProbe] = Future()
    stop = threading.Event()

    def read() -> None:
        try:
            with certificates.as_file(trust) as file:
                answer.set_result(_first_frame(VideoSource.of_camera(_NAME, url, file), stop))
        except Exception as error:
            answer.set_exception(error)

    # A read cannot be interrupted, so one that outlasts the wait is left to time out.
    threading.Thread(target=read, daemon=True).start()
    answered = wait([answer], _PATIENCE).done
    stop.set()
    if not answered:
        raise InputError(f"{_NAME} sent no picture within {_PATIENCE:g} seconds")
    return answer.result()


def _first_frame(source: VideoSource, stop: threading.Event) -> CameraProbe:
    from av.video.reformatter import VideoReformatter

    from stillme.jobs.video.frames import best_lit
    from stillme.jobs.video.reading import Reader

    if source.trust:
        certificates.read_certificates(source.trust, "the text")
    state = SourceState(live=True)
    with closing(iter(Reader(source, state, None, stop, lambda _: None))) as frames:
        frame = next(best_lit(frames, _RATE), None)
    if frame is None:
        raise InputError(f"cannot read video from {_NAME}: {state.last_error}")
    picture = frame.picture(VideoReformatter())
    size = picture.size
    picture.thumbnail(_LARGEST)
    picture.save(jpeg := BytesIO(), "JPEG", quality=85)
    return CameraProbe(jpeg.getvalue(), *size)
