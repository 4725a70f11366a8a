"""Running the detector on a small patch, scaled to the face size that it detects best."""

from PIL import Image, ImageOps

from stillme.vision.detector import Detection, Detector
from stillme.vision.patches import square
from stillme.vision.photos import Photo
from stillme.vision.tuning import (
    ACCEPTED,
    AS_SURE,
    DOUBTFUL,
    FAINT,
    FAR_ROLL,
    LEVEL,
    LIKELY,
    SECONDED,
    UNDERSTATED,
)

_PATCH, _FACE_IN_PATCH = 128, 72  # pixels
_FACE_FROM_AFAR = 44
_LOOKS = 3


class CloseLook:
    def __init__(self) -> None:
        self._detector = Detector(1, [(_PATCH, _PATCH)])

    def at_face(
        self, photo: Photo, proposal: Detection, roll: float | None = None
    ) -> Detection | None:
        """The proposed face with exact landmarks, or None if there is no face there.

        With a `roll`, that rotation is used and the proposal's landmarks are ignored.
        """
        picture, factor = picture_for(photo, proposal)
        best, near, angle = None, proposal.mapped(1 / factor), 0.0
        roll, tilt = (proposal.roll, near.tilt) if roll is None else (roll, 0)
        for _ in range(_LOOKS):
            if angle or abs(tilt) > LEVEL:
                angle += UNDERSTATED * (tilt - angle)
            side = near.size * _PATCH / _FACE_IN_PATCH
            faces = self._square(picture, near.centre.tolist(), side, LIKELY, roll, angle)
            faces = [seen for seen in faces if seen.is_at(near)]
            if not faces:
                break
            near, tilt = faces[0], faces[0].tilt
            if best is None or near.confidence > best.confidence - AS_SURE:
                best = near
            if abs(tilt - angle) <= (LEVEL / 2 if angle else LEVEL):
                break
        if best is None or best.confidence < ACCEPTED:
            return None
        if abs(best.tilt) > FAR_ROLL:  # the corrections of tilt have added up to a roll
            best = best.with_roll(best.roll + best.tilt)
        return best.mapped(factor)

    def confirms(self, photo: Photo, face: Detection) -> bool:
        """Whether it is also detected smaller and mirrored, as a false positive seldom is."""
        picture, factor = picture_for(photo, face)
        near, total = face.mapped(1 / factor), 0.0
        for size, mirrored in ((_FACE_FROM_AFAR, False), (_FACE_IN_PATCH, True)):
            patch = square(picture, near.centre.tolist(), near.size * _PATCH / size, _PATCH)[0]
            patch = patch.rotate(face.roll, Image.Resampling.BILINEAR)
            faces = self._detector(ImageOps.mirror(patch) if mirrored else patch, FAINT)
            middle = (seen for seen in faces if abs(seen.centre - _PATCH / 2).max() < size / 2)
            total += next((seen.confidence for seen in middle if 0.6 < seen.size / size < 1.6), 0)
            if not mirrored and total >= DOUBTFUL:
                return True
        return total / 2 >= SECONDED

    def at_all(
        self, picture: Image.Image, room: float, least: float, roll: float
    ) -> list[Detection]:
        """The faces that are large in a picture, seen in a square `room` times its size."""
        centre = [picture.width / 2, picture.height / 2]
        return self._square(picture, centre, max(picture.size) * room, least, roll)

    def _square(
        self,
        picture: Image.Image,
        centre: list[float],
        side: float,
        least: float,
        roll: float,
        tilt: float = 0,
    ) -> list[Detection]:
        patch, scale, corner = square(picture, centre, side, _PATCH)
        faces = self._detector(patch.rotate(roll + tilt, Image.Resampling.BILINEAR), least)
        if roll or tilt:
            faces = [seen.turned(roll + tilt, patch.size).with_roll(roll) for seen in faces]
        return [seen.mapped(scale, corner) for seen in faces]


def picture_for(photo: Photo, face: Detection) -> tuple[Image.Image, int]:
    """The photo, fine enough for a close look at that face, and how many times smaller it is."""
    return photo.picture(face.size / _FACE_IN_PATCH)
