"""YuNet on one picture at one scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from math import atan2, cos, degrees, radians, sin

import numpy as np
from PIL import Image

from stillme.records import Floats
from stillme.vision.graphs import STRIDES, detector_graph
from stillme.vision.runtime import Network
from stillme.vision.weights import DETECTOR

_ANY_SIZE = (-1, -1)
_SAME_FACE = 0.3  # overlap, as intersection over union
_INSIDE = 0.7  # overlap, as a share of the smaller box


@dataclass(frozen=True, eq=False)
class Detection:
    points: Floats  # 7 × (x, y): the box's two corners, both eyes, the nose, the mouth's corners
    confidence: float
    roll: float = 0  # degrees clockwise; the face was seen with the picture turned back by this

    @property
    def landmarks(self) -> Floats:
        return self.points[2:]

    @property
    def centre(self) -> Floats:
        centre: Floats = (self.points[0] + self.points[1]) / 2
        return centre

    @property
    def sides(self) -> Floats:
        sides: Floats = self.points[1] - self.points[0]
        return sides

    @property
    def size(self) -> float:
        """The longer side of the box."""
        return float(max(self.sides.tolist()))

    @property
    def turn(self) -> int:
        """The roll to the nearest quarter: 0, 90, 180 or 270."""
        return round(self.roll / 90) % 4 * 90

    @property
    def tilt(self) -> float:
        """Degrees clockwise past the roll, of the lines of the eyes and of the mouth."""
        (x0, y0), (x1, y1), _, (x2, y2), (x3, y3) = self.landmarks.tolist()
        return (degrees(atan2(y1 - y0 + y3 - y2, x1 - x0 + x3 - x2)) - self.roll + 180) % 360 - 180

    def turned(self, angle: float, size: tuple[int, int]) -> Detection:
        """Turned clockwise about the middle of a picture of that size. The box keeps its sides."""
        cosine, sine = cos(radians(angle)), sin(radians(angle))
        rotation = np.array([[cosine, sine], [-sine, cosine]], np.float32)
        middle: Floats = np.array([(side - 1) / 2 for side in size], np.float32)
        points = (self.points - middle) @ rotation + middle
        points[:2] = self.points[:2] - self.centre + points[:2].mean(axis=0)
        return Detection(points, self.confidence, self.roll)

    def with_roll(self, roll: float) -> Detection:
        """The box of a face on its side has its sides swapped."""
        rolled = Detection(self.points.copy(), self.confidence, roll)
        if (rolled.turn - self.turn) % 180:
            half = self.sides[::-1] / 2
            rolled.points[:2] = self.centre - half, self.centre + half
        return rolled

    def is_at(self, other: Detection) -> bool:
        return bool(abs(self.centre - other.centre).max() < other.size / 2)

    def mapped(self, scale: float, offset: tuple[float, float] = (0, 0)) -> Detection:
        """In a picture `scale` times as large, then shifted. Pixel centres are whole numbers."""
        shift = np.array(offset, np.float32) + np.float32((scale - 1) / 2)
        points = self.points * np.float32(scale) + shift
        return Detection(points, self.confidence, self.roll)


class Detector:
    """Takes pictures of any size. Those of the `usual` sizes get graphs a quarter faster."""

    def __init__(self, threads: int, usual: Iterable[tuple[int, int]]) -> None:
        path = DETECTOR.checked()
        self._networks = {
            size: Network(
                f"{DETECTOR.sha256} {size}", [partial(detector_graph, path, *size)], threads
            )
            for size in (_ANY_SIZE, *map(_padded, usual))
        }

    def __call__(self, picture: Image.Image, least: float) -> list[Detection]:
        """The faces with a confidence of at least `least`, most confident first."""
        width, height = _padded(picture.size)
        if picture.size != (width, height):
            picture = picture.crop((0, 0, width, height))
        network = self._networks.get(picture.size) or self._networks[_ANY_SIZE]
        squares, offsets = network(np.array(picture)[None])
        hits = np.flatnonzero(squares > least**2)
        if not len(hits):
            return []
        cells, offsets = _cells(width, height)[hits], offsets[0, hits].reshape(-1, 7, 2)
        points = offsets + cells[:, None, :2]
        half = np.exp(offsets[:, 1]) / 2
        points[:, 1] = points[:, 0] + half
        points[:, 0] -= half
        points *= cells[:, None, 2:]
        confidences = np.sqrt(squares.ravel()[hits])
        return [
            Detection(points[index], float(confidences[index]))
            for index in _suppress(points[:, :2], confidences)
        ]


def distinct(detections: list[Detection]) -> list[Detection]:
    """The most confident detection of each face (non-maximum suppression)."""
    if len(detections) < 2:
        return detections
    boxes = np.array([each.points[:2] for each in detections])
    confidences = np.array([each.confidence for each in detections], np.float32)
    return [detections[index] for index in _suppress(boxes, confidences)]


def _padded(size: tuple[int, int]) -> tuple[int, int]:
    width, height = (side + -side % STRIDES[-1] for side in size)
    return width, height


def _suppress(boxes: Floats, confidences: Floats) -> list[int]:
    areas = (boxes[:, 1] - boxes[:, 0]).prod(axis=1)
    order, kept = np.argsort(-confidences, kind="stable"), []
    while len(order):
        best, rest = order[0], order[1:]
        kept.append(int(best))
        low = np.maximum(boxes[best, 0], boxes[rest, 0])
        high = np.minimum(boxes[best, 1], boxes[rest, 1])
        shared = np.maximum(high - low, 0).prod(axis=1)
        apart = shared <= _SAME_FACE * (areas[best] + areas[rest] - shared)
        order = rest[apart & (shared <= _INSIDE * np.minimum(areas[best], areas[rest]))]
    return kept


@lru_cache(maxsize=16)
def _cells(width: int, height: int) -> Floats:
    """Each output cell's column, row and stride."""
    levels = []
    for stride in STRIDES:
        rows, columns = np.mgrid[: height // stride, : width // stride]
        levels.append(np.stack([columns, rows, np.full_like(rows, stride)], -1).reshape(-1, 3))
    return np.concatenate(levels).astype(np.float32)
