"""Following faces from frame to frame.

A track's frames are taken in spells of half a second, and only the best of a spell is embedded.
Its vector also detects an identity switch within a track, and links a new track to one that was
just lost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stillme.jobs.video.attempts import Attempt, Look
from stillme.jobs.video.views import Choice, View
from stillme.matching.vectors import unit
from stillme.records import Face, ImpostorTable
from stillme.vision.crops import Cutout

_FIRST_SPELL, _SPELL = 0.3, 0.5  # seconds; the first is short so that a clear face is named soon
_LOST_AFTER = 1.5
_REACH = 1.0  # in face sizes, from where the face was heading
# False match rates for two faces to count as surely, or possibly, one person.
_SAME, _MAYBE_SAME = 1e-4, 1e-2


@dataclass(eq=False)
class _Track:
    last: View
    attempt: Attempt
    began: float
    spell_ends: float
    candidate: View | None  # the best of the spell
    frames: int = 1
    velocity: complex = 0j
    previous: Face | None = None

    def distance(self, view: View) -> float:
        """From where the face was, or was heading, in face sizes. A change of size counts too."""
        place, before = view.place, self.last.place
        sizes = view.found.size, self.last.found.size
        ahead = before + self.velocity * (view.offset - self.last.offset)
        gap = min(abs(place - ahead), 1.5 * abs(place - before))
        return (gap + 2 * abs(sizes[0] - sizes[1])) / max(sizes)

    def extend(self, view: View) -> None:
        speed = (view.place - self.last.place) / max(view.offset - self.last.offset, 0.02)
        self.velocity = speed if self.frames == 1 else (self.velocity + speed) / 2
        self.last, self.frames = view, self.frames + 1
        if self.candidate is None or view.merit > self.candidate.merit:
            self.candidate = view


class Tracker:
    """`describe` embeds cutouts. Without the model's `table`, faces are not compared."""

    def __init__(
        self, describe: Callable[[Sequence[Cutout]], list[Face]], table: ImpostorTable | None
    ) -> None:
        self._describe, self._table = describe, table
        self._tracks: list[_Track] = []

    @property
    def following(self) -> bool:
        return bool(self._tracks)

    def step(self, views: Sequence[View], offset: float) -> list[Look]:
        """Take one frame's faces, and give the looks that are now due."""
        self._follow(views)
        looks: list[Look] = []
        for track in list(self._tracks):  # oldest first, so none is taken over before its turn
            if offset - track.last.offset > _LOST_AFTER and not self._may_return(track):
                self._tracks.remove(track)
                looks += self._end_spell(track) + track.attempt.look(track.frames, last=True)
            elif offset >= track.spell_ends:
                track.spell_ends = offset + _SPELL
                looks += self._end_spell(track)
        return looks

    def finish(self) -> list[Look]:
        looks = [look for track in list(self._tracks) for look in self._end_spell(track)]
        tracks, self._tracks = self._tracks, []
        return looks + [look for t in tracks for look in t.attempt.look(t.frames, last=True)]

    def _follow(self, views: Sequence[View]) -> None:
        pairs = [(track.distance(view), track, view) for track in self._tracks for view in views]
        taken: set[object] = set()
        for distance, track, view in sorted(pairs, key=lambda pair: pair[0]):
            if distance <= _REACH and track not in taken and view not in taken:
                taken |= {track, view}
                track.extend(view)
        self._tracks += [
            _Track(v, Attempt(v.offset), v.offset, v.offset + _FIRST_SPELL, v)
            for v in views
            if v not in taken
        ]

    def _end_spell(self, track: _Track) -> list[Look]:
        view, track.candidate = track.candidate, None
        if view is None:
            return []
        (face,), looks = self._describe([view.cutout]), []
        if track.previous is None:
            self._take_over(track, face)
        elif self._is_alike(track, face, _MAYBE_SAME) is False:
            looks = track.attempt.look(track.frames, last=True)
            track.attempt = Attempt(view.offset)
        elif self._is_alike(track, face, _SAME) is False:
            track.attempt.begin_part(view.offset)
        track.previous = face
        track.attempt.add(Choice(face, view.merit, view.offset, view.at), track.last.offset)
        return looks + track.attempt.look(track.frames)

    def _may_return(self, lost: _Track) -> bool:
        """Whether a track that began in time to continue it has yet to be embedded."""
        began = (t.began - lost.last.offset for t in self._tracks if t.previous is None)
        return any(0 < later <= _LOST_AFTER for later in began)

    def _take_over(self, track: _Track, face: Face) -> None:
        """Continue the attempt of a lost track of this face, after occlusion or fast motion."""
        for lost in self._tracks:
            if lost.last.offset < track.began and self._is_alike(lost, face, _SAME):
                track.attempt, track.frames = lost.attempt, track.frames + lost.frames
                self._tracks.remove(lost)
                return

    def _is_alike(self, track: _Track, face: Face, rate: float) -> bool | None:
        """None if unknown. A flawed face scores low against anybody, so it is not compared."""
        best, previous = track.attempt.best, track.previous
        if self._table is None or best is None or previous is None or face.flaw or best.face.flaw:
            return None
        known = unit(np.stack([best.face.vector, previous.vector]))
        return bool((known @ unit(face.vector)).max() >= self._table.score_at(rate))
