"""The detector on one small square, in which a face has the size that it sees best."""

from PIL import Image

from stillme.vision.detector import Detection, Detector
from stillme.vision.photos import Photo

ACCEPTED = 0.75  # the confidence that makes a face
LEVEL = 5  # degrees of tilt that do no harm
_PATCH, _FACE_IN_PATCH = 128, 72
_LOOKS = 3
_UNDERSTATED = 2.5  # a face is tilted this much more than the detector's landmarks are
_WORTH_STRAIGHTENING, _AS_SURE = 0.45, 0.02  # confidences


class CloseLook:
    def __init__(self) -> None:
        self._detector = Detector(1, [(_PATCH, _PATCH)])

    def at_face(self, photo: Photo, proposal: Detection) -> Detection | None:
        """The proposed face with exact landmarks, or None if there is no face there."""
        picture, factor = photo.picture(proposal.size / _FACE_IN_PATCH)
        best, near, angle = None, proposal.mapped(1 / factor), 0.0
        for _ in range(_LOOKS):
            if angle or abs(near.tilt) > LEVEL:
                angle += _UNDERSTATED * (near.tilt - angle)
            side = near.size * _PATCH / _FACE_IN_PATCH
            faces = self._square(picture, near.centre.tolist(), side, _WORTH_STRAIGHTENING, angle)
            faces = [seen for seen in faces if abs(seen.centre - near.centre).max() < near.size / 2]
            if not faces:
                break
            near = faces[0]
            if best is None or near.confidence > best.confidence - _AS_SURE:
                best = near
            if abs(near.tilt - angle) <= (LEVEL / 2 if angle else LEVEL):
                break
        return best.mapped(factor) if best and best.confidence >= ACCEPTED else None

    def at_all(self, picture: Image.Image, room: float, least: float) -> list[Detection]:
        """The faces that are large in a picture, seen in a square `room` times its size."""
        centre = [picture.width / 2, picture.height / 2]
        return self._square(picture, centre, max(picture.size) * room, least)

    def _square(
        self, picture: Image.Image, centre: list[float], side: float, least: float, angle: float = 0
    ) -> list[Detection]:
        left, top = (round(middle - side / 2) for middle in centre)
        side = max(round(side), 1)
        patch = _patch(picture, left, top, side).rotate(angle, Image.Resampling.BILINEAR)
        faces = self._detector(patch, least)
        if angle:
            faces = [seen.turned(angle, (_PATCH - 1) / 2) for seen in faces]
        return [seen.mapped(side / _PATCH, (left, top)) for seen in faces]


def _patch(picture: Image.Image, left: int, top: int, side: int) -> Image.Image:
    """A square that may reach past the picture's edges, resized for a close look."""
    scale = _PATCH / side
    inside = (
        max(left, 0),
        max(top, 0),
        min(left + side, picture.width),
        min(top + side, picture.height),
    )
    x0, y0, x1, y1 = (
        round((edge - origin) * scale) for edge, origin in zip(inside, (left, top) * 2, strict=True)
    )
    patch = Image.new("RGB", (_PATCH, _PATCH))
    if x1 > x0 and y1 > y0:
        size = (x1 - x0, y1 - y0)
        patch.paste(picture.resize(size, Image.Resampling.BILINEAR, inside, 1.5), (x0, y0))
    return patch
