"""How high strangers score: a tail that is known from a table, fitted to a sample, or both."""

from dataclasses import dataclass
from math import inf, log, sqrt
from statistics import NormalDist

import numpy as np

from stillme.records import Floats, ImpostorTable, Threshold

FEWEST_PEOPLE = 8  # whose faces can stand in for a table
_MOST_PEOPLE = 400
_MOST_PRODUCTS = 3e8  # multiplications spent on comparing them


def deviations(rate: float) -> float:
    """How many deviations above their mean `rate` of impostor scores lie.

    Face scores have a heavier tail than a normal curve: 3.3 at 1e-3 and 4.7 at 1e-5.
    """
    normal = -NormalDist().inv_cdf(min(max(rate, 1e-300), 0.5))
    return normal + 0.006 * normal**3


@dataclass(frozen=True)
class Spread:
    """The centre and width of impostor scores, seen between `people` different people."""

    centre: float
    width: float
    people: int

    def score_at(self, rate: float) -> float:
        return self.centre + self.width * deviations(rate)


def spread_between(vectors: Floats) -> Spread | None:
    """From one vector of each person. Quantiles ignore somebody who is enrolled twice."""
    count = min(len(vectors), _MOST_PEOPLE, int(sqrt(_MOST_PRODUCTS / max(vectors.shape[1], 1))))
    if count < FEWEST_PEOPLE:
        return None
    sample = vectors[np.arange(count) * len(vectors) // count]
    scores = (sample @ sample.T)[np.triu_indices(count, 1)]
    low, centre, high = np.quantile(scores, [0.05, 0.5, 0.95]).tolist()
    return Spread(centre, max(high - centre, (high - low) / 2) / deviations(0.05), count)


def table_score(table: ImpostorTable, rate: float) -> float:
    """The table's score at `rate`, along the line between its rows."""
    if not table.rates[-1] <= rate <= table.rates[0]:
        return table.score_at(rate)
    return float(np.interp(-log(rate), -np.log(table.rates), table.scores))


def cosine_threshold(rate: float, table: ImpostorTable | None, site: Spread | None) -> Threshold:
    """The cosine that `rate` of single comparisons exceed: the stricter of table and site."""
    if table is None:
        if site is None:
            needs = f"the model has no table: enrol {FEWEST_PEOPLE} people or set a threshold"
            return Threshold(inf, needs, extrapolated=True)
        doubt = site.width * deviations(rate) * 2 / site.people**0.75
        evidence = f"scores between {site.people} enrolled people"
        return Threshold(site.score_at(rate) + doubt, evidence, rate * site.people**2 < 10)
    value = table.score_at(rate)
    if site is not None and site.score_at(rate) > value:
        evidence = f"the model's table, tightened by scores between {site.people} enrolled people"
        return Threshold(site.score_at(rate), evidence, rate * site.people**2 < 10)
    return Threshold(value, "the model's table", rate < table.rates[-1])
