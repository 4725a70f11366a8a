"""Decisions about faces."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from stillme.records.faces import Box


@dataclass(frozen=True)
class Threshold:
    """A score above `value` is accepted. It is infinite while there is too little evidence."""

    value: float
    evidence: str  # in words, for `status`
    extrapolated: bool = False


class Candidate(NamedTuple):
    person: str
    score: float


@dataclass(frozen=True)
class Match:
    """The answer for one face. True when accepted."""

    person: str | None
    score: float  # of the claimed or the best person; -1 when there is nothing to compare
    threshold: float
    box: Box | None = None
    sighting: int | None = None
    reason: str = ""
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)  # best first

    def __bool__(self) -> bool:
        return self.person is not None


@dataclass(frozen=True)
class Event:
    """A decision as the feed keeps it: no face and no vector."""

    id: int
    at: datetime
    kind: str  # "verify" or "identify"
    person: str | None
    claimed: str | None
    accepted: bool
    score: float
    threshold: float
    source: str | None
    sighting: int | None
    reason: str
