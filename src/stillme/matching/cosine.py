"""Scoring by plain cosine: to a person's nearest template, or to the mean of their templates."""

from dataclasses import replace
from functools import cached_property
from math import inf

import numpy as np

from stillme.matching.calibration import Calibration
from stillme.matching.constants import PRIOR_PEOPLE
from stillme.matching.protocol import Holdings, Legibility
from stillme.matching.tails import Spread, allowing_for_sample, spread_between, strictest
from stillme.matching.vectors import group_means, group_starts, lengths_of
from stillme.records import Floats, Mask, Threshold

NO_EVIDENCE = Threshold(
    inf, f"the model has no table: enrol {PRIOR_PEOPLE} people, or set a threshold", True
)


def read_strictly(rate: float, people: int) -> float:
    """A table's faces are less alike than a small site's may be, so the rate is tightened."""
    return rate / (1 + 4 * PRIOR_PEOPLE / max(people, PRIOR_PEOPLE))


class NearestMatcher:
    def __init__(self, profiles: Floats, calibration: Calibration) -> None:
        self._profiles, self._calibration = profiles, calibration

    @cached_property
    def _prior(self) -> tuple[Spread | None, int]:
        """The model's spread or the enrolled people's, and how many of those were compared."""
        (among, count), table = spread_between(self._profiles[-1]), self._calibration.table
        if table is None:
            return among and allowing_for_sample(among, count), count
        return strictest(known := Spread.of_table(table), among or known), count

    def scores(
        self, probes: Floats, source: str = "", legibility: Legibility | None = None
    ) -> Floats:
        best: Floats = probes @ self._profiles[0].T
        for layer in self._profiles[1:]:
            np.maximum(best, probes @ layer.T, out=best)
        return best

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        """The strictest that the table, the enrolled people and the source's visits call for."""
        layers, people, _ = self._profiles.shape
        rate /= layers * (max(people, 1) if identify else 1)
        (prior, count), table = self._prior, self._calibration.table
        if prior is None:
            return NO_EVIDENCE
        found = []
        if evidence := self._calibration.evidence(source):
            value = self._calibration.spread("plain", source, prior).score_at(rate)
            thin = rate * evidence.visits * people < 3
            found.append(Threshold(value, f"{evidence.visits:,.0f} visits here", thin))
        if table is not None:
            rate = read_strictly(rate, count)
            thin = rate < table.rates[-1]
            found.append(Threshold(table.score_at(rate), "the model's table, read strictly", thin))
        if not (evidence and evidence.trust) and (table is None or prior != Spread.of_table(table)):
            evidence_text = f"scores between {count} enrolled people"
            found.append(Threshold(prior.score_at(rate), evidence_text, rate * count**2 < 10))
        return max(found, key=lambda threshold: threshold.value)


class PooledMatcher(NearestMatcher):
    def __init__(self, profiles: Floats, calibration: Calibration) -> None:
        super().__init__(profiles, calibration)
        self._lengths = lengths_of(profiles[0])
        self._stretch = 1 / float(self._lengths.min(initial=1))

    def scores(
        self, probes: Floats, source: str = "", legibility: Legibility | None = None
    ) -> Floats:
        cosines: Floats = super().scores(probes) / self._lengths
        return cosines

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        single, (spread, _) = super().threshold(rate, source, identify=identify), self._prior
        # Averaging keeps the common component, so impostors score higher against a mean.
        shared = max(spread.centre, 0) if spread else 0
        return replace(single, value=single.value + shared * (self._stretch - 1))


class NearestScorer:
    """The papers' rule: the cosine to the nearest template."""

    name = "nearest"

    def summarise(self, holdings: Holdings) -> Floats:
        rows = np.flatnonzero(holdings.in_use)
        starts = group_starts(holdings.person[rows])
        sizes = np.diff(starts, append=len(rows))
        ranks = np.arange(sizes.max(initial=1))[:, None]
        profiles: Floats = holdings.vectors[rows[starts + np.where(ranks < sizes, ranks, 0)]]
        return profiles

    def matcher(self, profiles: Floats, calibration: Calibration) -> NearestMatcher:
        return NearestMatcher(profiles, calibration)


class PooledScorer:
    """The cosine to the mean of the templates, which averages their noise away."""

    name = "pooled"

    def summarise(self, holdings: Holdings) -> Floats:
        return means_of(holdings, holdings.in_use)[None]

    def matcher(self, profiles: Floats, calibration: Calibration) -> PooledMatcher:
        return PooledMatcher(profiles, calibration)


def means_of(holdings: Holdings, rows: Mask) -> Floats:
    """Each person's mean of the marked faces; zero for somebody with none."""
    vectors = holdings.vectors if rows.all() else holdings.vectors[rows]
    return group_means(vectors, holdings.person[rows], holdings.people)
