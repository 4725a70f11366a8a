"""Scoring by plain cosine: to a person's nearest template, or to the mean of their templates."""

from functools import cached_property

import numpy as np

from stillme.matching.protocol import Holdings, State
from stillme.matching.tails import Spread, cosine_threshold, spread_between
from stillme.matching.vectors import group_starts, group_sums, unit
from stillme.records import Floats, ImpostorTable, Threshold


class CosineMatcher:
    """A person's score is the best cosine to any vector of their profile."""

    def __init__(self, profiles: Floats, table: ImpostorTable | None) -> None:
        self._profiles, self._table = profiles, table

    def scores(self, probes: Floats, source: str = "") -> Floats:
        best: Floats = probes @ self._profiles[0].T
        for layer in self._profiles[1:]:
            np.maximum(best, probes @ layer.T, out=best)
        return best

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        layers, people, _ = self._profiles.shape
        comparisons = layers * (max(people, 1) if identify else 1)
        return cosine_threshold(rate / comparisons, self._table, self._spread)

    @cached_property
    def _spread(self) -> Spread | None:
        return spread_between(self._profiles[-1])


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

    def matcher(self, profiles: Floats, state: State, table: ImpostorTable | None) -> CosineMatcher:
        return CosineMatcher(profiles, table)


class PooledScorer:
    """The cosine to the mean of the templates, which averages their noise away."""

    name = "pooled"

    def summarise(self, holdings: Holdings) -> Floats:
        rows = holdings.in_use
        return unit(group_sums(holdings.vectors[rows], holdings.person[rows], holdings.people))[
            None
        ]

    def matcher(self, profiles: Floats, state: State, table: ImpostorTable | None) -> CosineMatcher:
        return CosineMatcher(profiles, table)
