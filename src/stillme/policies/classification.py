"""The first stage of the papers' policies: label each new sighting and admit it, or not."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from stillme.matching.protocol import NOBODY, Holdings
from stillme.matching.vectors import group_starts
from stillme.policies.protocol import Hold, Snapshot
from stillme.records import Floats, Integers

PAPERS_FAR = 0.001
SAMPLED_TEMPLATES = 3000  # 4.5 million pairs are enough to estimate the update threshold
BLOCK = 16_000_000  # cosines in memory at once
NEAR_MISS = 10  # a sighting that would pass at this many times the rate is held for review


@dataclass(frozen=True)
class StudySnapshot(Snapshot):
    """From an experiment, where a method runs as published, without a live gallery's guards."""


class Labels(NamedTuple):
    """Sightings, each with a person and that person's nearest template."""

    rows: Integers
    person: Integers
    template: Integers  # a row of the templates
    cosine: Floats

    def take(self, which: np.ndarray) -> Labels:
        return Labels(*(column[which] for column in self))


def new_rows(snapshot: Snapshot) -> Integers:
    """The sightings that no update has seen, in the order in which they were seen."""
    sightings = snapshot.sightings
    rows = np.flatnonzero(sightings.fresh & sightings.learnable)
    return rows[np.argsort(sightings.times[rows], kind="stable")]


def classify(
    snapshot: Snapshot, templates: Holdings, far: float, by_claim: bool
) -> tuple[Labels, list[Hold]]:
    """The new sightings that pass the update threshold, and those worth a review.

    On normalised vectors d² = 2 − 2 cos, so a least cosine stands for the papers' distance t*.
    """
    rows, claims = new_rows(snapshot), snapshot.sightings.claimed
    if by_claim:
        rows = rows[claims[rows] != NOBODY]
    if not len(rows) or not len(templates):
        return Labels(rows[:0], rows[:0], rows[:0], np.zeros(0, np.float32)), []

    live = not isinstance(snapshot, StudySnapshot)
    labels = _label(snapshot, templates, rows, trust_claims=by_claim and not live)
    impostors = _impostor_cosines(templates)
    if live:
        threshold, doubt = (_guarded(snapshot, impostors, far, ease) for ease in (1, NEAR_MISS))
    else:
        threshold = doubt = update_threshold(impostors, far)

    permitted = snapshot.permits(labels.rows, labels.person)
    passed = labels.cosine > threshold
    if threshold == inf:
        doubt, reason = -inf, "there are too few templates to estimate an update threshold"
    else:
        reason = f"just under the update threshold of {threshold:.3f}"
    doubtful = labels.take(permitted & ~passed & (labels.cosine > doubt) & live)
    holds = [
        Hold(int(row), int(person), f"cosine {cosine:.3f}: {reason}", float(cosine))
        for row, person, _, cosine in zip(*doubtful, strict=True)
    ]
    return labels.take(permitted & passed), holds


def update_threshold(impostors: Floats, far: float) -> float:
    """The lowest of the scores that at most `far` of them exceed; at zeroFAR, the highest.

    >>> update_threshold(np.arange(1000.0), 0.01), update_threshold(np.arange(1000.0), 0)
    (989.0, 999.0)
    """
    if not len(impostors):
        return inf
    rank = len(impostors) - 1 - int(far * len(impostors) + 1e-9)
    return float(np.partition(impostors, rank)[rank])


def _guarded(snapshot: Snapshot, impostors: Floats, far: float, ease: float) -> float:
    """The templates' own estimate, but never looser than the table or the operator allows."""
    rate = min(far or PAPERS_FAR, snapshot.false_accept_rate) * ease
    floors = [] if snapshot.threshold is None else [snapshot.threshold]
    if snapshot.table is not None:
        # A stranger is compared with everybody, so each person gets a share of the rate.
        floors.append(snapshot.table.score_at(rate / snapshot.holdings.people))
    if len(impostors) * rate >= ease or (floors and len(impostors)):
        floors.append(update_threshold(impostors, min(far * ease, rate)))
    return max(floors, default=inf)


def _impostor_cosines(templates: Holdings) -> Floats:
    """Between templates of different people, each pair once."""
    sample = templates.take(slice(None, None, -(-len(templates) // SAMPLED_TEMPLATES)))
    cosines: Floats = sample.vectors @ sample.vectors.T
    return cosines[sample.person[:, None] < sample.person]


def _label(snapshot: Snapshot, templates: Holdings, rows: Integers, trust_claims: bool) -> Labels:
    nearest, cosine = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.float32)
    step = max(1, BLOCK // len(templates))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        cosines = snapshot.sightings.vectors[rows[part]] @ templates.vectors.T
        if trust_claims:
            cosines[snapshot.sightings.claimed[rows[part], None] != templates.person] = -inf
        nearest[part], cosine[part] = cosines.argmax(1), cosines.max(1)
    return Labels(rows, templates.person[nearest], nearest, cosine)


def groups(person: Integers) -> list[Integers]:
    """The rows of each person, for sorted `person`."""
    return np.split(np.arange(len(person)), group_starts(person)[1:]) if len(person) else []
