"""How high strangers score: a tail that is known from a table, fitted to a sample, or both."""

from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist

import numpy as np

from stillme.matching.vectors import evenly, lengths_of
from stillme.records import Floats, ImpostorTable, Threshold

FEWEST_PEOPLE = 8  # whose faces can stand in for a table
_MOST_PEOPLE = 400
_MOST_PRODUCTS = 3e8  # multiplications spent on comparing them
_NARROWEST = 1e-4


def deviations(rate: float) -> float:
    """How many widths above their centre `rate` of impostor scores lie.

    Faces have a heavier tail than a normal curve, because some people look alike.

    >>> round(deviations(1e-3), 1), round(deviations(1e-5), 1)
    (3.2, 4.6)
    """
    normal = -NormalDist().inv_cdf(min(max(rate, 1e-300), 0.5))
    return normal + 0.004 * normal**3


@dataclass(frozen=True)
class Spread:
    """The centre and width of impostor scores, as seen in `count` people or sightings."""

    centre: float
    width: float
    count: int = 0

    @classmethod
    def of_table(cls, table: ImpostorTable) -> "Spread":
        width = (table.score_at(1e-3) - table.mean) / deviations(1e-3)
        return cls(table.mean, max(width, _NARROWEST))

    @classmethod
    def of_scores(cls, scores: Floats, count: int) -> "Spread":
        """From quantiles, which a few genuine pairs among the impostors hardly move."""
        low, centre, high = np.quantile(scores, [0.05, 0.5, 0.95]).tolist()
        width = max(high - centre, (high - low) / 2) / deviations(0.05)
        return cls(centre, max(width, _NARROWEST), count)

    def score_at(self, rate: float) -> float:
        return self.centre + self.width * deviations(rate)

    def widened(self, factor: float) -> "Spread":
        return Spread(self.centre, self.width * factor, self.count)


def strictest(*spreads: Spread) -> Spread:
    return max(spreads, key=lambda spread: spread.score_at(1e-4))


def spread_between(means: Floats) -> Spread | None:
    """From one face, or one mean of faces, for each person. None if there are too few."""
    most = min(_MOST_PEOPLE, int(sqrt(_MOST_PRODUCTS / max(means.shape[1], 1))))
    sample = means[evenly(len(means), max(most, FEWEST_PEOPLE))]
    if len(sample) < FEWEST_PEOPLE:
        return None
    pairs, lengths = np.triu_indices(len(sample), 1), lengths_of(sample)
    cosines = (sample @ sample.T)[pairs]
    centre = np.median(cosines)
    scores = centre + (cosines - centre) / (lengths[pairs[0]] * lengths[pairs[1]])
    return Spread.of_scores(scores, len(sample))


@dataclass(frozen=True)
class PlainEvidence:
    """What is known of plain cosines: the model's table, and scores between enrolled people."""

    table: ImpostorTable | None
    people: Spread | None

    @property
    def spread(self) -> Spread | None:
        if self.table is not None:
            known = Spread.of_table(self.table)
            return strictest(known, self.people or known)
        # With nothing to fall back on, allow for the error of a small sample.
        return self.people and self.people.widened(1 + 2 / self.people.count**0.75)

    @property
    def caution(self) -> float:
        """A table comes from a mild population, so it is read at a rate this many times lower.

        That eases as more enrolled people show what the site's own population is like.
        """
        if self.table is None:
            return 1
        return 1 + 4 * FEWEST_PEOPLE / (self.people.count if self.people else FEWEST_PEOPLE)

    def threshold(self, rate: float) -> Threshold:
        """The cosine that at most `rate` of single comparisons exceed."""
        spread, table, rate = self.spread, self.table, rate / self.caution
        if spread is None:
            needs = f"the model has no table: enrol {FEWEST_PEOPLE} people, or set a threshold"
            return Threshold(inf, needs, extrapolated=True)
        if table is not None and (not spread.count or table.score_at(rate) > spread.score_at(rate)):
            return Threshold(
                table.score_at(rate), "the model's table, read strictly", rate < table.rates[-1]
            )
        evidence = f"scores between {spread.count} enrolled people"
        if table is not None:
            evidence = f"the model's table, tightened by {evidence}"
        return Threshold(spread.score_at(rate), evidence, rate * spread.count**2 < 10)
