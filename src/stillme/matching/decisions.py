"""From one photo's scores to a decision for each of its faces."""

from typing import NamedTuple

import numpy as np

from stillme.records import Floats, Integers

CANDIDATES = 5


class Decision(NamedTuple):
    person: int  # the claimed or the best
    ranking: Integers  # the best few people, best first; for a claim, the best alone
    accepted: bool
    unambiguous: bool
    reason: str


def _ranking(scores: Floats) -> Integers:
    # A few passes of argmax are faster than a partition.
    remaining, best = scores.copy(), np.empty(min(CANDIDATES, len(scores)), np.int64)
    for place in range(len(best)):
        best[place] = remaining.argmax()
        remaining[best[place]] = -np.inf
    return best


def _refusal(threshold: float, usual: str) -> str:
    return usual if np.isfinite(threshold) else "too little evidence to set a threshold yet"


def verify(scores: Floats, claimed: int, threshold: float) -> Decision:
    ranking, accepted = scores.argmax(0, keepdims=True), float(scores[claimed]) > threshold
    reason = "accepted" if accepted else _refusal(threshold, "below the threshold")
    return Decision(claimed, ranking, accepted, bool(ranking[0] == claimed), reason)


def identify(scores: Floats, threshold: float) -> list[Decision]:
    """Faces × people. A name goes to one face at most."""
    rankings = [_ranking(row) for row in scores]
    rivals: dict[int, list[int]] = {}
    for face, ranking in enumerate(rankings):
        if float(scores[face, ranking[0]]) > threshold:
            rivals.setdefault(int(ranking[0]), []).append(face)
    decided = []
    for face, ranking in enumerate(rankings):
        person = int(ranking[0])
        passing = rivals.get(person, [])
        if face not in passing:
            decision = Decision(person, ranking, False, True, _refusal(threshold, "unknown"))
        elif face == passing[scores[passing, person].argmax()]:
            decision = Decision(person, ranking, True, len(passing) == 1, "accepted")
        else:
            decision = Decision(person, ranking, False, False, "another face is a better match")
        decided.append(decision)
    return decided
