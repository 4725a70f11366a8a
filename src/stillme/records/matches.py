"""Decisions about faces."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from stillme.records.faces import Box

Refusal = Literal[
    "no face",
    "nobody enrolled",
    "no match",
    "rejected face",  # it would have matched, but is more like a face that was rejected
    "not live",
    "liveness unknown",  # at a source that requires liveness
    "suspended",
    "ended",
]
LIVENESS_REFUSALS: tuple[Refusal, ...] = ("not live", "liveness unknown")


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
    live: bool | None = None  # None when it was not judged
    refusal: Refusal | None = None  # `reason`, for programs

    @property
    def accepted(self) -> bool:
        return self.person is not None

    def __bool__(self) -> bool:
        return self.accepted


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
    live: bool | None = None
    refusal: Refusal | None = None  # None also for a refusal stored before format 0003
    person_id: int | None = None
    about: str | None = None  # who was claimed or recognised, accepted or not
    announced: bool = True  # false if no receiver may hear of that person
    stored_at: datetime | None = None
    has_picture: bool = False  # its sighting still has a crop
    rejected: bool = False  # an operator has since said that it was not that person
