"""What a refused face costs a device key: less if it is a further frame of one visit."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import erf, sqrt

import numpy as np

from stillme.matching.vectors import unit
from stillme.records import Floats, ImpostorTable
from stillme.records.keys import LEAST_COST

VISIT_SECONDS = 30
_DEVIATIONS = 4.0  # of strangers' scores up to the threshold: a rate of 1 in 30,000
_SAME_PERSON = 1e-4  # the share of strangers who are as alike as frames of one visit must be


def added_chance(correlation: float) -> float:
    """A frame's chance of passing where a similar one failed, as a share of a new face's.

    This is the tail of a bivariate normal: 0 for the same picture, 1 for an unrelated one.
    """
    correlation = min(max(correlation, 0.0), 1.0)
    return erf(_DEVIATIONS * sqrt((1 - correlation) / (1 + correlation) / 2))


@dataclass(frozen=True)
class Attempt:
    key: str  # its digest
    claim: str | None
    vector: Floats


@dataclass(frozen=True)
class _Refused:
    attempt: Attempt
    cost: float
    until: float


@dataclass
class OpenVisits:
    """The frames that this server refused lately. One that went to another server costs in full."""

    _frames: list[_Refused] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def refused(self, attempt: Attempt, share: float, table: ImpostorTable | None) -> float:
        """What it costs: only what it adds to the chance of the visit's earlier frames."""
        with self._lock:
            cosines = [cosine for _, cosine in self._same_visit(attempt, table)]
            if cosines and table:
                share *= added_chance((max(cosines) - table.mean) / (1 - table.mean))
            cost = max(share, LEAST_COST)
            self._frames.append(_Refused(attempt, cost, time.monotonic() + VISIT_SECONDS))
        return cost

    def accepted(self, attempt: Attempt, table: ImpostorTable | None) -> float:
        """What is given back, as the visit's earlier frames turn out to have shown a member."""
        with self._lock:
            theirs = {id(frame): frame.cost for frame, _ in self._same_visit(attempt, table)}
            self._frames = [frame for frame in self._frames if id(frame) not in theirs]
        return sum(theirs.values())

    def _same_visit(
        self, attempt: Attempt, table: ImpostorTable | None
    ) -> Sequence[tuple[_Refused, float]]:
        now, asked = time.monotonic(), (attempt.key, attempt.claim, len(attempt.vector))
        self._frames = [frame for frame in self._frames if frame.until > now]
        own = [
            frame
            for frame in self._frames
            if (frame.attempt.key, frame.attempt.claim, len(frame.attempt.vector)) == asked
        ]
        if table is None or not own:
            return []
        cosines = unit(np.stack([frame.attempt.vector for frame in own])) @ unit(attempt.vector)
        least = table.score_at(_SAME_PERSON)
        return [(f, float(c)) for f, c in zip(own, cosines, strict=True) if c > least]
