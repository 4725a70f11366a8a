"""Scoring by plain cosine: to a person's nearest template, or to the mean of their templates."""

from dataclasses import replace
from functools import cache

import numpy as np

from stillme.matching.protocol import Holdings, State
from stillme.matching.tails import PlainEvidence, spread_between
from stillme.matching.vectors import group_means, group_starts, lengths_of
from stillme.records import Floats, ImpostorTable, Mask, Threshold


class NearestMatcher:
    def __init__(self, profiles: Floats, table: ImpostorTable | None) -> None:
        self._profiles = profiles
        self._evidence = cache(lambda: PlainEvidence(table, spread_between(profiles[-1])))

    def scores(self, probes: Floats, source: str = "") -> Floats:
        best: Floats = probes @ self._profiles[0].T
        for layer in self._profiles[1:]:
            np.maximum(best, probes @ layer.T, out=best)
        return best

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        layers, people, _ = self._profiles.shape
        return self._evidence().threshold(rate / layers / (max(people, 1) if identify else 1))


class PooledMatcher(NearestMatcher):
    def __init__(self, profiles: Floats, table: ImpostorTable | None) -> None:
        super().__init__(profiles, table)
        self._lengths = lengths_of(profiles[0])
        self._stretch = 1 / float(self._lengths.min(initial=1))

    def scores(self, probes: Floats, source: str = "") -> Floats:
        cosines: Floats = super().scores(probes) / self._lengths
        return cosines

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        single, spread = super().threshold(rate, identify=identify), self._evidence().spread
        # What all faces share survives averaging, so strangers are closer to a mean than to a face.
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

    def matcher(
        self, profiles: Floats, state: State, table: ImpostorTable | None
    ) -> NearestMatcher:
        return NearestMatcher(profiles, table)


class PooledScorer:
    """The cosine to the mean of the templates, which averages their noise away."""

    name = "pooled"

    def summarise(self, holdings: Holdings) -> Floats:
        return means_of(holdings, holdings.in_use)[None]

    def matcher(self, profiles: Floats, state: State, table: ImpostorTable | None) -> PooledMatcher:
        return PooledMatcher(profiles, table)


def means_of(holdings: Holdings, rows: Mask) -> Floats:
    """Each person's mean of the marked faces; zero for somebody with none."""
    vectors = holdings.vectors if rows.all() else holdings.vectors[rows]
    return group_means(vectors, holdings.person[rows], holdings.people)
