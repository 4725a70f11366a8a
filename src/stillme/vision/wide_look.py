"""The detector on a whole reduced picture, where it proposes faces."""

from itertools import product
from math import ceil
from typing import NamedTuple

from PIL import Image

from stillme.vision.close_look import CloseLook
from stillme.vision.detector import Detection, Detector, distinct
from stillme.vision.photos import Photo
from stillme.vision.tuning import FAINT, FAINTEST, FEW, LEVEL, LIKELY, PRECISE, SEARCHED, SURE

_LONGEST = 4096  # a panorama's side, as searched
_USUAL = [(256, 256), (320, 240), (640, 360), (960, 540)]  # thumbnails; VGA, 720p, 1080p halved
_TILE, _OVERLAP = 1024, 96  # pixels; only small faces are sought in a picture that needs tiles


class Proposal(NamedTuple):
    face: Detection
    settled: bool  # it needs no close look


class WideLook:
    def __init__(self, threads: int, close: CloseLook) -> None:
        self._detector, self._close = Detector(threads, _USUAL), close

    def __call__(self, photo: Photo, shrink: int, turn: int) -> list[Proposal]:
        """Possible faces that lie `turn` degrees clockwise, largest first."""
        picture, factor = _reduced(photo, shrink)
        seen = self._seen_at(picture, turn, FAINT)
        likely = sum(each.confidence >= LIKELY for each in seen)
        settled = {each.mapped(factor): _settled(each) for each in seen[: 2 * likely + FEW]}
        settled |= {each.mapped(factor): False for each in self._too_large(picture, turn)}
        faces = sorted(distinct(list(settled)), key=lambda face: -face.size)
        return [Proposal(face, settled[face]) for face in faces]

    def smaller_than(self, size: float, photo: Photo, shrink: float, turn: int) -> list[Proposal]:
        """Only small faces, at a lower confidence: close looks are cheap beside this search."""
        picture, factor = _resized(photo, shrink)
        seen = [each.mapped(factor) for each in self._seen_at(picture, turn, FAINTEST)]
        seen = [each for each in seen if each.size < size]
        likely = sum(each.confidence >= FAINT for each in seen)
        faces = sorted(seen[: 2 * likely + 2 * FEW], key=lambda face: -face.size)
        return [Proposal(face, False) for face in faces]

    def _seen_at(self, picture: Image.Image, turn: int, least: float) -> list[Detection]:
        if not turn:
            return self._seen(picture, least)
        turned = picture.rotate(turn, expand=True)
        grown = (picture.width - turned.width) / 2, (picture.height - turned.height) / 2
        faces = self._seen(turned, least)
        return [face.turned(turn, turned.size).with_roll(turn).mapped(1, grown) for face in faces]

    def _seen(self, picture: Image.Image, least: float) -> list[Detection]:
        """Most confident first. A large picture is tiled, as the detector needs 50 B a pixel."""
        if picture.width * picture.height <= 1.1 * SEARCHED:
            return self._detector(picture, least)
        faces = [
            face.mapped(1, (left, top))
            for (left, right), (top, bottom) in product(*map(_spans, picture.size))
            for face in self._detector(picture.crop((left, top, right, bottom)), least)
        ]
        return distinct(faces)

    def _too_large(self, picture: Image.Image, turn: int) -> list[Detection]:
        if min(picture.size) <= 1.25 * PRECISE[1]:
            return []
        faces = self._close.at_all(picture, 1, LIKELY, turn)
        return [face for face in faces if face.size > PRECISE[1]]


def _resized(photo: Photo, shrink: float) -> tuple[Image.Image, float]:
    """A JPEG at a half is enlarged: the detector needs the size, more than the detail."""
    picture, factor = photo.picture(max(shrink, 2))
    if shrink % factor == 0:
        return picture.reduce(int(shrink) // factor), shrink
    width, height = (max(int(side * factor / shrink), 1) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BILINEAR), shrink


def _reduced(photo: Photo, shrink: int) -> tuple[Image.Image, float]:
    # Decoding at a half saves less than the second decoding that most faces would then need.
    picture, factor = photo.picture(shrink if shrink > 2 else 1)
    step = max(ceil(shrink / factor), ceil(max(picture.size) / _LONGEST))
    return picture.reduce(step) if step > 1 else picture, factor * step


def _spans(side: int) -> list[tuple[int, int]]:
    """Of equal length, since each new shape costs the detector time."""
    count = max(ceil((side - _OVERLAP) / _TILE), 1)
    step = ceil((side - _OVERLAP) / count)
    return [(index * step, (index + 1) * step + _OVERLAP) for index in range(count)]


def _settled(seen: Detection) -> bool:
    precise = PRECISE[0] <= seen.size <= PRECISE[1] and abs(seen.tilt) <= LEVEL
    return precise and seen.confidence >= SURE
