"""The centre and width of impostor scores, and their tail."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from statistics import NormalDist

import numpy as np

from stillme.matching.constants import PRIOR_PEOPLE, TAIL_WEIGHT
from stillme.matching.vectors import evenly, lengths_of
from stillme.records import Floats, ImpostorTable

SAMPLED_PEOPLE = 400  # stand for a larger gallery wherever people are compared in pairs
_MOST_PRODUCTS = 3e8  # multiplications spent on comparing them


@lru_cache(maxsize=256)
def deviations(rate: float) -> float:
    """How many widths above their centre `rate` of impostor scores lie.

    Faces have a heavier tail than a normal curve, because some people look alike.

    >>> round(deviations(1e-3), 1), round(deviations(1e-5), 1)
    (3.2, 4.6)
    """
    normal = -NormalDist().inv_cdf(min(max(rate, 1e-300), 0.5))
    return normal + TAIL_WEIGHT * normal**3


@dataclass(frozen=True)
class Spread:
    """The centre and width of impostor scores."""

    centre: float
    width: float

    @classmethod
    def through(cls, centre: float, score: float, rate: float) -> Spread:
        """The spread in which `rate` of scores exceed `score`."""
        return cls(centre, max((score - centre) / deviations(rate), 1e-4))

    @classmethod
    def of_table(cls, table: ImpostorTable) -> Spread:
        return cls.through(table.mean, table.score_at(1e-3), 1e-3)

    @classmethod
    def of_scores(cls, scores: Floats) -> Spread:
        """From quantiles, which a few genuine pairs among the impostors hardly move."""
        low, centre, high = np.quantile(scores, [0.05, 0.5, 0.95]).tolist()
        return cls.through(centre, max(high, centre + (high - low) / 2), 0.05)

    def score_at(self, rate: float) -> float:
        return self.centre + self.width * deviations(rate)

    @property
    def level(self) -> float:
        """A typical threshold, by which two spreads are compared."""
        return self.score_at(1e-3)

    def widened(self, factor: float) -> Spread:
        return Spread(self.centre, self.width * factor)

    def towards(self, other: Spread, share: float) -> Spread:
        return Spread(
            self.centre + share * (other.centre - self.centre),
            self.width + share * (other.width - self.width),
        )


def strictest(*spreads: Spread) -> Spread:
    return max(spreads, key=lambda spread: spread.level)


def spread_between(means: Floats) -> tuple[Spread | None, int]:
    """From one face, or mean of faces, a person; and how many were compared. None if too few."""
    most = min(SAMPLED_PEOPLE, int(sqrt(_MOST_PRODUCTS / max(means.shape[1], 1))))
    sample = means[evenly(len(means), max(most, PRIOR_PEOPLE))]
    if len(sample) < PRIOR_PEOPLE:
        return None, len(sample)
    pairs, lengths = np.triu_indices(len(sample), 1), lengths_of(sample)
    cosines = (sample @ sample.T)[pairs]
    centre = np.median(cosines)
    scores = centre + (cosines - centre) / (lengths[pairs[0]] * lengths[pairs[1]])
    return Spread.of_scores(scores), len(sample)


def allowing_for_sample(spread: Spread, people: int) -> Spread:
    """Widened by the error of an estimate from so few people, where nothing else is known."""
    return spread.widened(1 + 2 / people**0.75)
