"""A decoded frame, and the picture that a viewer would be shown for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil, floor, inf

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from stillme.records import Region

type Grey = NDArray[np.uint8]

_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (411, 420, 422, 440, 444)
}
_WIDEST_PIXEL = 8  # a ratio beyond this is a damaged header
# Sizes in which CCTV recorders halve one side, often unmarked: 720N, 1080N, 4M-N and 5M-N,
# then 2CIF and half D1. The values are a pixel's width over its height.
_HALVED = dict.fromkeys([(640, 720), (944, 1080), (960, 1080), (1280, 1440), (1296, 1944)], 2.0) | {
    (width, height): 4 / 3 * height / width for width in (704, 720) for height in (240, 288)
}
_BLOCK = (16, 4)  # lines, and samples of every eighth column
_COMB = 3  # grey levels
_COMBED_BLOCKS = 2
# The exposure score of each grey level: it rises with brightness, and falls near saturation.
_EXPOSURE = np.interp(np.arange(256), (0, 200, 255), (0, 200, 0))
_BETTER_LIT = 1.03  # otherwise the first frame stays, so that searches are evenly spaced


@dataclass(frozen=True, eq=False)
class Frame:
    video: av.VideoFrame
    luma: Grey
    pixel_aspect: float  # width over height
    offset: float  # seconds from the start of the recording, or of watching
    at: float  # Unix time
    due: float  # monotonic time, from which it may replace an older, waiting frame

    def luma_in(self, region: Region | None) -> Grey:
        if region is None:
            return self.luma
        luma = np.rot90(self.luma, round(self.video.rotation / 90))
        height, width = luma.shape
        rows = slice(floor(region.top * height), ceil(region.bottom * height))
        return luma[rows, floor(region.left * width) : ceil(region.right * width)]

    def picture(self, converter: VideoReformatter) -> Image.Image:
        """With square pixels, deinterlaced, and rotated as the file specifies."""
        video, aspect = self.video, self.pixel_aspect
        size = round(video.width * max(aspect, 1)), round(video.height / min(aspect, 1))
        (plane,) = converter.reformat(video, format="rgba").planes
        fields = 2 if is_combed(self.luma) else 1
        field, stride = (plane.width, plane.height // fields), plane.line_size * fields
        picture = Image.frombytes("RGB", field, memoryview(plane), "raw", "RGBX", stride)
        if picture.size != size:
            picture = picture.resize(size, Image.Resampling.BICUBIC)
        return picture.rotate(video.rotation, expand=True) if video.rotation else picture


class FrameMaker:
    """Makes the frames of one stream."""

    def __init__(self, stream: av.VideoStream) -> None:
        ratio = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        self._aspect = ratio if 1 / _WIDEST_PIXEL <= ratio <= _WIDEST_PIXEL else 1.0
        self._converter = VideoReformatter()

    def __call__(self, video: av.VideoFrame, offset: float, at: float, due: float = inf) -> Frame:
        direct = video.format.name in _LUMA_FIRST
        plane = (video if direct else self._converter.reformat(video, format="gray")).planes[0]
        shape, strides = (plane.height, plane.width), (plane.line_size, 1)
        luma: Grey = np.ndarray(shape, np.uint8, memoryview(plane), 0, strides)
        aspect = _HALVED.get(shape[::-1], 1.0) if self._aspect == 1 else self._aspect
        return Frame(video, luma, aspect, offset, at, due)


def frame_interval(stream: av.VideoStream) -> float:
    """In seconds."""
    return 1 / float(stream.guessed_rate or 25)


def is_combed(luma: Grey) -> bool:
    """Whether somewhere a line is more like the next but one than like the next.

    Motion causes that in interlaced video. The stream's flag is not used, since recorders omit
    it and a still scene is sharper with both fields.
    """
    lines, samples = _BLOCK
    grey = luma[:, ::8].astype(np.int16)
    rows, columns = (len(grey) - 2) // lines, grey.shape[1] // samples
    if rows < 1 or columns < 1:
        return False
    excess = abs(grey[1:-1] - grey[:-2]) - 2 * abs(grey[2:] - grey[:-2])
    strips = excess[: rows * lines, : columns * samples].reshape(rows, lines, -1).sum(1, np.int16)
    blocks = strips.reshape(rows, columns, samples).sum(2)
    return bool(np.count_nonzero(blocks > _COMB * lines * samples) >= _COMBED_BLOCKS)


def best_lit(frames: Iterable[Frame | None], rate: float) -> Iterator[Frame | None]:
    """One frame of every 1 / `rate` seconds, and each None.

    An infrared lamp may light only some frames, and a fixed choice could miss them all.
    """
    held: list[Frame] = []
    done, slot, before = None, None, 0.0
    for frame in frames:
        if held and (frame is None or _slot(frame.offset, rate) != slot):
            yield held.pop()
        if frame is None:
            yield None
            continue
        slot, step, before = _slot(frame.offset, rate), frame.offset - before, frame.offset
        if slot != done:
            if not held or _exposure(frame) > _BETTER_LIT * _exposure(held[0]):
                held = [frame]
            if _slot(frame.offset + step, rate) != slot:  # it is the slot's last frame
                done = slot
                yield held.pop()
    yield from held


def _slot(offset: float, rate: float) -> int:
    return floor(offset * rate + 0.01)


def _exposure(frame: Frame) -> float:
    step = len(frame.luma) // 24 + 1
    return float(_EXPOSURE.take(frame.luma[step // 2 :: step, step // 2 :: step]).sum())
