"""A face with its surroundings, and the stored JPEG from which any model can embed it."""

from dataclasses import dataclass
from io import BytesIO
from math import ceil, floor

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillme.errors import PhotoError
from stillme.records import Box
from stillme.vision.detector import Detection
from stillme.vision.photos import Photo
from stillme.vision.surroundings import surroundings
from stillme.vision.tuning import TINY

# From the face's centre to each edge, in face sizes. A tilted face's frame needs the most.
_ROOM, _STORED_ROOM = 1.0, 0.75
_LARGEST_CROP = 256
_SMALL_CROP = 128  # pixels, up to which a higher JPEG quality is used
_MARK = b"stillme "  # starts the JPEG comment that holds the box and the landmarks


@dataclass(frozen=True, eq=False)
class Cutout:
    """The part of a photo around one face, turned upright. It holds no reference to the rest."""

    picture: Image.Image
    face: Detection | None  # in `picture`; None when the whole of it is the face
    box: Box  # in the photo
    found: Detection | None  # in the photo
    surroundings: NDArray[np.uint8] | None = None

    @classmethod
    def around(cls, photo: Photo, found: Detection, size: int) -> Cutout:
        """Reduced by a whole factor, as long as the face keeps `size` pixels."""
        shrink = max(found.size / size, 1)
        picture, factor = photo.picture(shrink)
        step = int(shrink / factor) or 1
        region = _reach(picture, found.mapped(1 / factor), _ROOM)
        face = _moved(found.mapped(1 / factor), region, step)
        around = surroundings(picture, found.mapped(1 / factor)) if found.size >= TINY else None
        picture = _cut(picture, region, step)
        if face.roll:
            picture, face = _upright(picture, face)
        return cls(picture, face, box_in(photo, found), found, around)

    @classmethod
    def whole(cls, photo: Photo, size: int) -> Cutout:
        picture, _ = photo.picture(photo.pixels**0.5 / (2 * size))
        box = Box(0, 0, *photo.size)
        step = (min(picture.size) - 1) // size
        return cls(picture.reduce(step) if step > 1 else picture, None, box, None)

    @classmethod
    def decode(cls, crop: bytes) -> Cutout:
        picture, _ = Photo(crop).picture()
        comment, face = picture.info.get("comment", b""), None
        if isinstance(comment, bytes) and comment.startswith(_MARK):
            try:
                points = np.array(comment.removeprefix(_MARK).split(), np.float32).reshape(7, 2)
            except ValueError:
                points = np.zeros((7, 2), np.float32)
            if not (abs(points) < 4 * _LARGEST_CROP).all() or (points[2] == points[3]).all():
                raise PhotoError("the crop's landmarks are damaged")
            face = Detection(points, 1.0)
        return cls(picture, face, Box(0, 0, *picture.size), face)

    @property
    def turn(self) -> int:
        """How far clockwise the face lay in the photo: 0, 90, 180 or 270 degrees."""
        return self.found.turn if self.found else 0

    def encode(self) -> bytes:
        picture, face = self.picture, self.face
        region = _reach(picture, face, _STORED_ROOM) if face else Box(0, 0, *picture.size)
        step = ceil(max(region.right - region.left, region.bottom - region.top) / _LARGEST_CROP)
        picture, face = _cut(picture, region, step), face and _moved(face, region, step)
        # Always given, so that a comment of the photo's own is never copied.
        comment = b""
        if face is not None:
            comment = _MARK + b" ".join(b"%.1f" % value for value in face.points.ravel().tolist())
        buffer = BytesIO()
        quality = 96 if max(picture.size) <= _SMALL_CROP else 85
        picture.save(buffer, "JPEG", quality=quality, comment=comment)
        return buffer.getvalue()

    def face_region(self, share: float = 1.0) -> Box:
        """The middle `share` of the face's box, in `picture`."""
        whole = np.array(self.picture.size, np.float32)
        centre = self.face.centre if self.face else whole / np.float32(2)
        sides = self.face.sides if self.face else whole
        (x, y), (across, down) = centre.tolist(), (sides * share / 2).tolist()
        return _clipped(self.picture.size, x - across, y - down, x + across, y + down)


def box_in(photo: Photo, face: Detection) -> Box:
    return _clipped(photo.size, *face.points[:2].ravel().tolist())


def _upright(picture: Image.Image, face: Detection) -> tuple[Image.Image, Detection]:
    turned = picture.rotate(face.roll, Image.Resampling.BICUBIC, expand=True)
    grown = (turned.width - picture.width) / 2, (turned.height - picture.height) / 2
    return turned, face.turned(-face.roll, picture.size).with_roll(0).mapped(1, grown)


def _reach(picture: Image.Image, face: Detection, room: float) -> Box:
    (x, y), reach = face.centre.tolist(), face.size * room
    return _clipped(picture.size, x - reach, y - reach, x + reach, y + reach)


def _cut(picture: Image.Image, region: Box, step: int) -> Image.Image:
    return picture.reduce(step, region) if step > 1 else picture.crop(region)


def _moved(face: Detection, region: Box, step: int) -> Detection:
    """The face in the coordinates of that cut."""
    return face.mapped(1 / step, (-region.left / step, -region.top / step))


def _clipped(size: tuple[int, int], left: float, top: float, right: float, bottom: float) -> Box:
    """At least one pixel, all of it inside a picture of that size."""
    width, height = size
    x, y = min(max(floor(left), 0), width - 1), min(max(floor(top), 0), height - 1)
    return Box(x, y, max(min(ceil(right), width), x + 1), max(min(ceil(bottom), height), y + 1))
