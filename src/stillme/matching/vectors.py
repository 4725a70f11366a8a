"""Small operations on rows of vectors."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from stillme.records import Floats, Integers


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    normalised: Floats = vectors / np.maximum(lengths, np.float32(1e-12))
    return normalised


def in_blocks(function: Callable[[Floats], Floats], vectors: Floats) -> Floats:
    """A function of each row, in bounded memory."""
    if len(vectors) <= 8192:
        return function(vectors)
    starts = range(0, len(vectors), 8192)
    return np.concatenate([function(vectors[start : start + 8192]) for start in starts])


def group_starts(groups: Integers) -> Integers:
    """Where each run of equal values begins, in sorted `groups`."""
    return np.flatnonzero(np.diff(groups, prepend=-1))


def group_sums(vectors: Floats, groups: Integers, count: int) -> Floats:
    """The sum of each group's vectors, for sorted `groups`; zero for a group with none."""
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    starts = group_starts(groups)
    sizes = np.diff(starts, append=len(groups))
    # One pass for each rank is several times faster than np.add.reduceat over short runs.
    for rank in range(sizes.max(initial=0)):
        rows = starts[sizes > rank] + rank
        sums[groups[rows]] += vectors[rows]
    return sums


def group_means(vectors: Floats, groups: Integers, count: int) -> Floats:
    """The mean of each group's vectors, in any order; zero for a group with none."""
    if (np.diff(groups) < 0).any():
        order = np.argsort(groups, kind="stable")
        vectors, groups = vectors[order], groups[order]
    means = group_sums(vectors, groups, count)
    means /= np.maximum(np.bincount(groups, minlength=count), 1).astype(np.float32)[:, None]
    return means


def lengths_of(vectors: Floats) -> Floats:
    """Never quite zero, so that it is safe to divide by them."""
    lengths: Floats = np.sqrt(np.maximum(np.einsum("...i,...i->...", vectors, vectors), 1e-12))
    return lengths


def ranks_within(groups: Integers, merit: NDArray[np.floating]) -> Integers:
    """Each row's place in its group: 0 for the highest merit, and the earlier row on a tie."""
    order = np.lexsort((-merit, groups))
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def evenly(count: int, most: int) -> Integers:
    """At most `most` of the numbers below `count`, evenly spaced."""
    taken = min(count, most)
    return np.arange(taken) * count // max(taken, 1)
