"""Faces of every size, without running the detector at full resolution.

A reduced picture proposes faces. One that is small or doubtful there gets a close look, which
settles whether it is a face and places its landmarks.
"""

from math import ceil, sqrt

from PIL import Image

from stillme.errors import LimitError
from stillme.vision.detector import Detection, Detector, distinct
from stillme.vision.limits import MAX_FACES
from stillme.vision.photos import Photo

_SMALL_PHOTO = 160_000  # pixels; searched at full size
_SEARCHED = 1_000_000  # pixels, at most
_LONGEST = 4096  # a panorama's side, as searched
_PROPOSED, _ACCEPTED, _SURE = 0.45, 0.75, 0.88  # confidences
_PRECISE = (56, 260)  # sizes between which the detector places landmarks well
_PATCH, _FACE_IN_PATCH = 128, 72


class FaceSearch:
    def __init__(self, threads: int) -> None:
        self._wide = Detector(threads)
        self._close = Detector(1, _PATCH)

    def __call__(self, photo: Photo, limit: int | None = None) -> list[Detection]:
        """The `limit` largest faces, largest first, in pixels of the upright photo."""
        found: list[Detection] = []
        proposals = self.propose(photo)
        wanted = sum(each.confidence >= _ACCEPTED for each, _ in proposals)
        if min(wanted, wanted if limit is None else limit) > MAX_FACES:
            raise LimitError(f"{photo.name} shows {wanted} faces; the limit is {MAX_FACES}")
        for proposal, settled in proposals[: 2 * MAX_FACES]:
            # A close look changes a box a little, so a near rival is looked at too.
            if limit and len(found) >= limit and proposal.size < 0.8 * found[limit - 1].size:
                break
            face = proposal if settled else self.look_closely(photo, proposal)
            if face is not None:
                found.append(face)
        if not found and (face := self._whole(photo)) is not None:
            found.append(face)
        return sorted(distinct(found), key=lambda face: -face.sides.prod())[:limit][:MAX_FACES]

    def propose(self, photo: Photo) -> list[tuple[Detection, bool]]:
        """Likely faces, largest first, each with whether it can do without a close look."""
        small = photo.pixels <= _SMALL_PHOTO
        shrink = 1 if small else max(2, ceil(sqrt(photo.pixels / _SEARCHED)))
        # Decoding at a half saves less than the second decoding that most faces would then need.
        picture, factor = photo.picture(shrink if shrink > 2 else 1)
        step = max(ceil(shrink / factor), ceil(max(picture.size) / _LONGEST))
        settled: dict[Detection, bool] = {}
        while True:
            picture, factor = picture.reduce(step) if step > 1 else picture, factor * step
            for seen in self._wide(picture, _PROPOSED):
                precise = _PRECISE[0] <= seen.size <= _PRECISE[1]
                settled[seen.mapped(factor)] = precise and seen.confidence >= _SURE
            if min(picture.size) <= 1.25 * _PRECISE[1]:
                break
            step = 4  # again, for faces too large for the detector at this scale
        faces = sorted(distinct(list(settled)), key=lambda face: -face.size)
        return [(face, settled[face]) for face in faces]

    def look_closely(self, photo: Photo, proposal: Detection) -> Detection | None:
        x, y = proposal.centre.tolist()
        scale = proposal.size / _FACE_IN_PATCH
        picture, factor = photo.picture(scale)
        half = scale * _PATCH / 2
        left, top = round((x - half) / factor), round((y - half) / factor)
        side = max(round(2 * half / factor), 1)
        patch = _patch(picture, left, top, side)
        for seen in self._close(patch, _ACCEPTED):
            if abs(seen.centre - _PATCH / 2).max() < _FACE_IN_PATCH / 2:
                return seen.mapped(side * factor / _PATCH, (left * factor, top * factor))
        return None

    def _whole(self, photo: Photo) -> Detection | None:
        """A face cut so tightly that the detector needs room around it."""
        picture, factor = photo.picture(8)
        side = round(max(picture.size) * 1.5)
        if max(picture.size) > 2.5 * min(picture.size):
            return None
        left, top = (picture.width - side) // 2, (picture.height - side) // 2
        for seen in self._close(_patch(picture, left, top, side), _ACCEPTED):
            return seen.mapped(side * factor / _PATCH, (left * factor, top * factor))
        return None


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
