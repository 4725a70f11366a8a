"""Collecting a track's faces into a visit, and scheduling its comparisons with the gallery."""

from dataclasses import dataclass, field
from uuid import uuid4

from stillme.jobs.video.views import Choice
from stillme.records.faces import LEARNABLE_QUALITY

_PATIENCE = 5.0  # seconds to wait for a better view, before a first look at the best so far
_IMPROVING = 1.05
_CLEAR = 0.7  # the merit of a large, sharp and frontal face, which needs no wait for a better one
_FAIR = 0.5  # the merit at which a track's first face is compared at once
_CERTAIN = (0.9, 0.85, 0.85)  # the confidence at which one, two and three frames make a track
_FRAMES = 8
_HALF_LIFE = 4.0  # seconds in which a frame's priority for being kept halves
# Of the best merit. A visit is decided by its majority, so poorer faces would outvote a good one.
_COMPARABLE = 0.6


@dataclass
class Outcome:
    """The results of an attempt so far. Only the thread that decides may write to it."""

    looks: int = 0
    choices: tuple[Choice, ...] = ()  # of the latest
    part: int = -1  # the last that was decided
    person: str | None = None
    not_live: Look | None = None  # the latest that was judged a print or a screen


@dataclass(frozen=True)
class Look:
    """One comparison with the gallery, of a visit's frames so far."""

    outcome: Outcome
    part: int
    choices: tuple[Choice, ...]
    last: bool  # the person has left
    id: str = field(default_factory=lambda: uuid4().hex)


class Attempt:
    """One person's time on a track.

    A face that is not clearly theirs begins a new part, which discards the collected frames but
    keeps the count of looks.
    """

    def __init__(self, began: float) -> None:
        self._outcome, self._part = Outcome(), -1
        self.begin_part(began)

    def begin_part(self, began: float) -> None:
        self.best: Choice | None = None
        self._part, self._began, self._ready = self._part + 1, began, False
        self._gathered: list[Choice] = []
        self._looked_at: tuple[Choice, ...] = ()

    def add(self, choice: Choice, offset: float) -> None:
        """Add the best face of a spell."""
        best, merit = self.best, choice.merit
        if best is None:
            self._ready = merit >= _FAIR and not choice.face.flaw
        elif best.face.quality >= LEARNABLE_QUALITY:
            self._ready |= merit < _IMPROVING * best.merit
        self._ready |= merit >= _CLEAR or offset - self._began >= _PATIENCE
        if best is None or merit > best.merit:
            self.best = choice
        self._gathered.append(choice)
        if len(self._gathered) > _FRAMES:
            self._gathered.remove(
                min(
                    self._gathered,
                    key=lambda c: c.merit * 0.5 ** ((offset - c.offset) / _HALF_LIFE),
                )
            )

    def look(self, frames: int, *, last: bool = False) -> list[Look]:
        """A look, if most frames are new: each spends part of the false accept rate."""
        best = self.best
        if best is None or self._outcome.part == self._part:
            return []
        if frames <= len(_CERTAIN) and best.face.confidence < _CERTAIN[frames - 1]:
            return []
        least = _COMPARABLE * max(choice.merit for choice in self._gathered)
        visit = tuple(choice for choice in self._gathered if choice.merit >= least)
        new = sum(choice not in self._looked_at for choice in visit)
        if not last and not (self._ready and 2 * new > len(visit)):
            return []
        self._looked_at = visit
        return [Look(self._outcome, self._part, visit, last)]
