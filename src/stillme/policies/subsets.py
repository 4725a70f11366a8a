"""The search for the subset with the least sum of pairwise costs, for `mdist` and `dend`."""

from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from stillme.records import Floats, Integers

EXACT_SUBSETS = 50_000
SWAPPED_STARTS = 8

Costs = NDArray[np.float64]  # symmetric, with a zero diagonal


def squared_distances(vectors: Floats) -> Costs:
    """Between normalised vectors."""
    distances = 2 - 2 * (vectors @ vectors.T).astype(np.float64)
    np.fill_diagonal(distances, 0)
    return distances


def cheapest_subset(costs: Costs, size: int) -> Integers:
    """Exact up to `EXACT_SUBSETS` subsets; beyond, no single swap improves the answer.

    A subset of one has no pairs, so it is the point with the least cost to all the others.

    >>> line = np.array([0.0, 5.0, 6.0, 9.0])
    >>> cheapest_subset((line[:, None] - line) ** 2, 2)
    array([1, 2])
    """
    if size == 1:
        return np.array([costs.sum(1).argmin()])
    if comb(len(costs), size) <= EXACT_SUBSETS:
        subsets = _every_subset(len(costs), size)
    else:
        itself_first = np.where(np.eye(len(costs), dtype=bool), -np.inf, costs)
        around = np.argpartition(itself_first, size - 1, axis=1)[:, :size]
        starts = [*around[np.argsort(_totals(costs, around))[:SWAPPED_STARTS]], _prune(costs, size)]
        subsets = np.array([_swap(costs, start) for start in starts])
    cheapest: Integers = subsets[_totals(costs, subsets).argmin()]
    return np.sort(cheapest)


@lru_cache(maxsize=32)
def _every_subset(count: int, size: int) -> Integers:
    return np.array(list(combinations(range(count), size)))


def _totals(costs: Costs, subsets: Integers) -> Costs:
    totals = np.zeros(len(subsets))
    for first, second in combinations(subsets.T, 2):
        totals += costs[first, second]
    return totals


def _prune(costs: Costs, size: int) -> Integers:
    """Remove the costliest point until `size` are left."""
    burden = costs.sum(1)
    for _ in range(len(costs) - size):
        costliest = burden.argmax()
        burden -= costs[costliest]
        burden[costliest] = -np.inf
    return np.flatnonzero(np.isfinite(burden))


def _swap(costs: Costs, start: Integers) -> Integers:
    """Make the best exchange of a member for an outsider, while one lowers the sum."""
    subset = start.copy()
    while True:
        burden = costs[subset].sum(0)
        change = burden - costs[subset] - burden[subset, None]
        change[:, subset] = 0
        member, outsider = np.unravel_index(change.argmin(), change.shape)
        if change[member, outsider] > -1e-6:
            return subset
        subset[member] = outsider
