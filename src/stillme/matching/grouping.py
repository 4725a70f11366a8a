"""Which faces show one person, judged from a matrix of their cosines."""

import numpy as np

from stillme.records import Floats, Integers, Mask

_MOST_ROUNDS = 40


def repeats(cosines: Floats, level: float) -> Mask:
    """Rows that are more than `level` alike to an earlier row which is not itself a repeat."""
    alike, repeated = np.triu(cosines > level, 1), np.zeros(len(cosines), bool)
    for row in np.flatnonzero(alike.any(1)).tolist():
        if not repeated[row]:
            repeated |= alike[row]
    return repeated


def group(cosines: Floats, level: float) -> Integers:
    """Average linkage: join groups while their mean cosine is above `level`. Numbers from 0.

    Each round joins every pair of groups that are each other's nearest.
    """
    cosines, labels = cosines.copy(), np.arange(len(cosines))
    names, sizes = labels.copy(), np.ones(len(labels), np.float32)
    np.fill_diagonal(cosines, -np.inf)
    for _ in range(_MOST_ROUNDS):
        if len(names) < 2:
            break
        rows, nearest = np.arange(len(names)), cosines.argmax(1)
        # An average is never above its parts, so a group with no partner now will never have one.
        open_ = cosines[rows, nearest] > level
        first = np.flatnonzero(open_ & (nearest[nearest] == rows) & (rows < nearest))
        if not len(first):
            break
        second = nearest[first]
        share = sizes[first] / (sizes[first] + sizes[second])
        cosines[first] = share[:, None] * cosines[first] + (1 - share)[:, None] * cosines[second]
        cosines[:, first] = share * cosines[:, first] + (1 - share) * cosines[:, second]
        sizes[first] += sizes[second]
        renamed = np.arange(len(labels))
        renamed[names[second]] = names[first]
        labels, open_[second] = renamed[labels], False
        cosines, names, sizes = cosines[open_][:, open_], names[open_], sizes[open_]
    return np.unique(labels, return_inverse=True)[1]
