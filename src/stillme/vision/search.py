"""Finding faces of any size and rotation, without running the detector at full resolution.

A reduced picture proposes faces. One that is small or doubtful there gets a close look: a
second detection in its own patch, which confirms it and places its landmarks.
"""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple

from stillme.errors import LimitError
from stillme.vision.close_look import CloseLook
from stillme.vision.detector import Detection, distinct
from stillme.vision.limits import MAX_FACES
from stillme.vision.photos import Photo
from stillme.vision.righting import rescued, righted
from stillme.vision.tuning import (
    ACCEPTED,
    ACCEPTED_ROLLED,
    BEYOND_DOUBT,
    DOUBTFUL,
    FAINT,
    FINER,
    LIKELY,
    MISSABLE,
    PLAUSIBLE,
    PORTRAIT,
    SEARCHED,
    SMALL_PHOTO,
    TIGHT,
    WIDESCREEN,
)
from stillme.vision.wide_look import Proposal, WideLook

TURNS = (0, 90, 180, 270)


class Scope(NamedTuple):
    """What to search for; see `Pipeline.locate`."""

    limit: int | None
    thorough: bool
    turn: int
    other_turns: bool


class FaceSearch:
    def __init__(self, threads: int) -> None:
        self._close = CloseLook()
        self._wide = WideLook(threads, self._close)

    def __call__(self, photo: Photo, scope: Scope) -> list[Detection]:
        """The largest faces, largest first, in pixels of the photo as EXIF turns it."""
        found = _largest_first(self._at_turn(photo, scope))
        if len(found) > 1 or (scope.other_turns and all(_doubtful(photo, f) for f in found)):
            real = self._without_phantoms(photo, found)
            if scope.other_turns and not real:
                real = _largest_first(self._at_other_turns(photo, scope))
            found = real or found  # keep a doubtful face if there is no better one
        # If every face has another turn, the photo is rotated: search it at that turn.
        if scope.other_turns and found and all(face.turn != scope.turn for face in found):
            again = self._at_turn(photo, scope._replace(turn=found[0].turn))
            found = _largest_first(found + self._without_phantoms(photo, again))
        _check_count(photo, len(found := found[: scope.limit]))
        return found

    def near(self, photo: Photo, faces: Sequence[Detection]) -> list[Detection]:
        """Those that are still about where they were in an earlier frame."""
        return _largest_first(self._confirmed(photo, [Proposal(f, False) for f in faces], None))

    def _without_phantoms(self, photo: Photo, faces: list[Detection]) -> list[Detection]:
        return [
            face
            for face in faces
            if face.confidence >= BEYOND_DOUBT or self._close.confirms(photo, face)
        ]

    def _at_turn(self, photo: Photo, scope: Scope) -> list[Detection]:
        shrink, limit, turn = _shrink_for(photo), scope.limit, scope.turn
        found = self._confirmed(photo, self._wide(photo, shrink, turn), limit)
        # With no face, try a very tight crop and then very small faces. Video skips this, since
        # most frames have no face.
        if scope.thorough and not found:
            found = self._tightly_cropped(photo, turn)
        if scope.thorough and not found and shrink > 1:
            found = self._confirmed(photo, self._wide(photo, shrink // 2, turn), limit)
        elif scope.thorough and shrink > 2:
            found += self._small_faces(photo, scope, found)
        return found

    def _at_other_turns(self, photo: Photo, scope: Scope) -> list[Detection]:
        shrink, found = _shrink_for(photo), []
        for turn in (turn for turn in TURNS if turn != scope.turn):
            proposals = self._wide(photo, shrink, turn)
            faces = self._confirmed(photo, proposals, scope.limit, FAINT)
            if scope.thorough and not faces:
                faces = self._tightly_cropped(photo, turn)
            found += [face for face in faces if face.confidence >= ACCEPTED_ROLLED]
        return found or (self._between_turns(photo, scope) if scope.thorough else [])

    def _between_turns(self, photo: Photo, scope: Scope) -> list[Detection]:
        """Against a plain background, a face at 45° may be proposed at neither turn beside it."""
        picture, factor = photo.picture(_shrink_for(photo))
        seen = [face for t in TURNS for face in self._close.at_all(picture, 1.1, LIKELY, t + 45)]
        proposals = [Proposal(face.mapped(factor), False) for face in _largest_first(seen)]
        faces = self._confirmed(photo, proposals, scope.limit)
        return [face for face in faces if face.confidence >= ACCEPTED_ROLLED]

    def _tightly_cropped(self, photo: Photo, turn: int) -> list[Detection]:
        picture, factor = photo.picture(_shrink_for(photo))
        faces = self._close.at_all(picture, 1.5, ACCEPTED, turn)
        return [righted(self._close, photo, face.mapped(factor)) for face in faces]

    def _small_faces(self, photo: Photo, scope: Scope, found: list[Detection]) -> list[Detection]:
        """Faces too small for the first search, unless the limit or a portrait excludes them."""
        shrink = _shrink_for(photo)
        missable = MISSABLE * shrink
        if scope.limit and sum(face.size >= missable for face in found) >= scope.limit:
            return []
        frame = max(photo.size) >= WIDESCREEN * min(photo.size)
        if not frame and any(face.size > PORTRAIT * min(photo.size) for face in found):
            return []
        small = self._wide.smaller_than(missable, photo, shrink / FINER, scope.turn)
        new = [proposal for proposal in small if not any(map(proposal.face.is_at, found))]
        return self._confirmed(photo, new, scope.limit)

    def _confirmed(
        self, photo: Photo, proposals: list[Proposal], limit: int | None, rolled: float = LIKELY
    ) -> list[Detection]:
        """A proposal that fails is tried at other rolls, if its confidence is at least `rolled`."""
        plain = sum(proposal.confidence >= ACCEPTED for proposal, _ in proposals)
        _check_count(photo, plain if limit is None else min(plain, limit))
        found: list[Detection] = []
        for proposal, settled in proposals[: 4 * MAX_FACES]:
            # A close look changes a box a little, so a slightly smaller proposal is checked too.
            sure = [face for face in found if face.confidence >= BEYOND_DOUBT] if limit else []
            if limit and len(sure) >= limit and proposal.size < 0.8 * sure[limit - 1].size:
                break
            if face := proposal if settled else self._close.at_face(photo, proposal):
                found.append(righted(self._close, photo, face))
            elif proposal.confidence >= rolled and (
                face := rescued(self._close, photo, proposal, PLAUSIBLE)
            ):
                found.append(face)
        return found


def _largest_first(faces: list[Detection]) -> list[Detection]:
    return sorted(distinct(faces), key=lambda face: -face.sides.prod())


def _doubtful(photo: Photo, face: Detection) -> bool:
    """Whether a lone face may be a false positive. A tight crop has no context to check."""
    return face.confidence < DOUBTFUL and face.size < TIGHT * max(photo.size)


def _shrink_for(photo: Photo) -> int:
    return 1 if photo.pixels <= SMALL_PHOTO else max(2, ceil(sqrt(photo.pixels / SEARCHED)))


def _check_count(photo: Photo, faces: int) -> None:
    if faces > MAX_FACES:
        raise LimitError(f"{photo.name} shows {faces} faces; the limit is {MAX_FACES}")
