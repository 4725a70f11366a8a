"""Small operations on rows of vectors."""

import numpy as np

from stillme.records import Floats, Integers


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    normalised: Floats = vectors / np.maximum(lengths, np.float32(1e-12))
    return normalised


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
