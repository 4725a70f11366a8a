"""Following faces from frame to frame, and choosing the one face that stands for each track.

A track's frames are taken in spells of half a second, and only the best of a spell is embedded.
Its vector also shows when somebody else has taken the track's place.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from stillme.matching.vectors import unit
from stillme.records import Face
from stillme.vision.crops import Cutout
from stillme.vision.detector import Detection
from stillme.vision.quality import judge

_SPELL = 0.5  # seconds
_LOST_AFTER = 1.5
_PATIENCE = 5.0  # for a better view, before deciding on the best so far
_IMPROVING = 1.05
_REACH = 1.0  # in face sizes, from where the face was heading
_CERTAIN = 0.9  # the confidence at which a single frame makes a track


@dataclass(frozen=True, eq=False)
class View:
    """One face in one frame."""

    cutout: Cutout
    found: Detection
    offset: float
    at: float
    merit: float

    @classmethod
    def of(cls, cutout: Cutout, found: Detection, offset: float, at: float) -> "View":
        eye, other_eye, nose = found.landmarks[:3]
        across = other_eye - eye
        turned = abs(float((nose - eye) @ across / (across @ across + 1e-6)) - 0.5)
        merit = judge(cutout).quality * found.confidence * max(1 - turned, 0.1)
        return cls(cutout, found, offset, at, merit)


@dataclass(frozen=True, eq=False)
class Choice:
    face: Face
    view: View


@dataclass(eq=False)
class _Track:
    last: View
    began: float
    spell_began: float
    candidate: View | None  # the best of the spell
    frames: int = 1
    velocity: complex = 0j
    best: Choice | None = None
    previous: Face | None = None
    decided: bool = False
    _place: complex = field(init=False)

    def __post_init__(self) -> None:
        self._place = complex(*self.last.found.centre.tolist())

    def distance(self, view: View) -> float:
        """From where the face was, or was heading, in face sizes. A change of size counts too."""
        place, sizes = complex(*view.found.centre.tolist()), (view.found.size, self.last.found.size)
        ahead = self._place + self.velocity * (view.offset - self.last.offset)
        gap = min(abs(place - ahead), 1.5 * abs(place - self._place))
        return (gap + 2 * abs(sizes[0] - sizes[1])) / max(sizes)

    def extend(self, view: View) -> None:
        place = complex(*view.found.centre.tolist())
        speed = (place - self._place) / max(view.offset - self.last.offset, 0.02)
        self.velocity = speed if self.frames == 1 else (self.velocity + speed) / 2
        self.last, self._place, self.frames = view, place, self.frames + 1
        if self.candidate is None or view.merit > self.candidate.merit:
            self.candidate = view


class Tracker:
    """`describe` embeds cutouts. Two faces with a cosine under `alike` are different people."""

    def __init__(self, describe: Callable[[Sequence[Cutout]], list[Face]], alike: float) -> None:
        self._describe, self._alike = describe, alike
        self._tracks: list[_Track] = []

    def step(self, views: Sequence[View], offset: float) -> list[Choice]:
        """Take one frame's faces, and give those of the tracks that are now to be decided."""
        self._follow(views)
        choices: list[Choice] = []
        for track in list(self._tracks):
            if offset - track.last.offset > _LOST_AFTER:
                self._tracks.remove(track)
                choices += self._end(track)
            elif offset - track.spell_began >= _SPELL:
                track.spell_began = offset
                choices += self._end_spell(track)
        return choices

    def finish(self) -> list[Choice]:
        tracks, self._tracks = self._tracks, []
        return [choice for track in tracks for choice in self._end(track)]

    def _follow(self, views: Sequence[View]) -> None:
        pairs = [(track.distance(view), track, view) for track in self._tracks for view in views]
        taken: set[object] = set()
        for distance, track, view in sorted(pairs, key=lambda pair: pair[0]):
            if distance <= _REACH and track not in taken and view not in taken:
                taken |= {track, view}
                track.extend(view)
        self._tracks += [_Track(v, v.offset, v.offset, v) for v in views if v not in taken]

    def _end(self, track: _Track) -> list[Choice]:
        return self._end_spell(track) + self._decide(track)

    def _end_spell(self, track: _Track) -> list[Choice]:
        view, track.candidate = track.candidate, None
        if view is None:
            return []
        (face,), choices = self._describe([view.cutout]), []
        if self._somebody_else(track, face):
            choices = self._decide(track)
            track.best, track.decided, track.began = None, False, view.offset
        best, track.previous = track.best, face
        if best is None or view.merit > best.view.merit:
            track.best = Choice(face, view)
        peaked = best and not best.face.flaw and view.merit < _IMPROVING * best.view.merit
        if peaked or track.last.offset - track.began >= _PATIENCE:
            choices += self._decide(track)
        return choices

    def _somebody_else(self, track: _Track, face: Face) -> bool:
        """A flawed face is unlike anybody, so it proves nothing."""
        if track.best is None or track.previous is None or face.flaw or track.best.face.flaw:
            return False
        known = unit(np.stack([track.best.face.vector, track.previous.vector]))
        return bool((known @ unit(face.vector)).max() < self._alike)

    def _decide(self, track: _Track) -> list[Choice]:
        best = track.best
        if track.decided or best is None or (track.frames == 1 and best.face.confidence < _CERTAIN):
            return []
        track.decided = True
        return [best]
