"""Faces of every size, without running the detector at full resolution.

A reduced picture proposes faces. One that is small or doubtful there gets a close look, which
settles whether it is a face and places its landmarks.
"""

from math import ceil, sqrt

from PIL import Image

from stillme.errors import LimitError
from stillme.vision.close_look import ACCEPTED, LEVEL, CloseLook
from stillme.vision.detector import Detection, Detector, distinct
from stillme.vision.limits import MAX_FACES
from stillme.vision.photos import Photo

_SMALL_PHOTO = 160_000  # pixels; searched at full size
_SEARCHED = 1_000_000  # pixels, at most
_LONGEST = 4096  # a panorama's side, as searched
_USUAL = [(256, 256), (320, 240), (640, 360), (960, 540)]  # thumbnails; VGA, 720p, 1080p halved
_FAINT, _LIKELY, _SURE = 0.15, 0.45, 0.88  # confidences
_FEW = 3  # faint proposals that are looked at, and one more for each likely one
_PRECISE = (56, 260)  # sizes between which the detector places landmarks well


class FaceSearch:
    def __init__(self, threads: int) -> None:
        self._wide = Detector(threads, _USUAL)
        self._close = CloseLook()

    def __call__(self, photo: Photo, limit: int | None, thorough: bool) -> list[Detection]:
        """The `limit` largest faces, largest first, in pixels of the upright photo."""
        shrink = _shrink_for(photo)
        found = self._confirmed(photo, self.propose(photo, shrink), limit)
        # "No face" is worth two more tries: a very tight crop, and a very small face. Not so
        # in video, where it is the usual answer.
        if thorough and not found:
            picture, factor = photo.picture(shrink)
            found = [seen.mapped(factor) for seen in self._close.at_all(picture, 1.5, ACCEPTED)]
        if thorough and not found and shrink > 1:
            found = self._confirmed(photo, self.propose(photo, shrink // 2), limit)
        found = sorted(distinct(found), key=lambda face: -face.sides.prod())[:limit]
        _check_count(photo, len(found))
        return found

    def propose(self, photo: Photo, shrink: int) -> list[tuple[Detection, bool]]:
        """Possible faces, largest first, each with whether it can do without a close look."""
        # Decoding at a half saves less than the second decoding that most faces would then need.
        picture, factor = photo.picture(shrink if shrink > 2 else 1)
        step = max(ceil(shrink / factor), ceil(max(picture.size) / _LONGEST))
        picture, factor = picture.reduce(step) if step > 1 else picture, factor * step
        seen = self._wide(picture, _FAINT)
        likely = sum(each.confidence >= _LIKELY for each in seen)
        settled = {each.mapped(factor): _settled(each) for each in seen[: 2 * likely + _FEW]}
        settled |= {each.mapped(factor): False for each in self._too_large(picture)}
        faces = sorted(distinct(list(settled)), key=lambda face: -face.size)
        return [(face, settled[face]) for face in faces]

    def look_closely(self, photo: Photo, proposal: Detection) -> Detection | None:
        return self._close.at_face(photo, proposal)

    def _too_large(self, picture: Image.Image) -> list[Detection]:
        if min(picture.size) <= 1.25 * _PRECISE[1]:
            return []
        return [seen for seen in self._close.at_all(picture, 1, _LIKELY) if seen.size > _PRECISE[1]]

    def _confirmed(
        self, photo: Photo, proposals: list[tuple[Detection, bool]], limit: int | None
    ) -> list[Detection]:
        plain = sum(proposal.confidence >= ACCEPTED for proposal, _ in proposals)
        _check_count(photo, plain if limit is None else min(plain, limit))
        found: list[Detection] = []
        for proposal, settled in proposals[: 4 * MAX_FACES]:
            # A close look changes a box a little, so a near rival is looked at too.
            if limit and len(found) >= limit and proposal.size < 0.8 * found[limit - 1].size:
                break
            if face := proposal if settled else self.look_closely(photo, proposal):
                found.append(face)
        return found


def _shrink_for(photo: Photo) -> int:
    return 1 if photo.pixels <= _SMALL_PHOTO else max(2, ceil(sqrt(photo.pixels / _SEARCHED)))


def _settled(seen: Detection) -> bool:
    precise = _PRECISE[0] <= seen.size <= _PRECISE[1] and abs(seen.tilt) <= LEVEL
    return precise and seen.confidence >= _SURE


def _check_count(photo: Photo, faces: int) -> None:
    if faces > MAX_FACES:
        raise LimitError(f"{photo.name} shows {faces} faces; the limit is {MAX_FACES}")
