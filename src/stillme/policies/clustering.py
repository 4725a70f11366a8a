"""The k-means step that `kmeans` and `cmeans` share."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from stillme.matching.vectors import group_sums
from stillme.policies.classification import BLOCK
from stillme.records import Floats, Integers

ROUNDS = 100


class Clusters(NamedTuple):
    centres: Floats
    cluster: Integers  # of each vector


def cluster_people(vectors: Floats, person: Integers) -> Clusters:
    """Lloyd's algorithm with a cluster for each person, started from each person's mean."""
    cluster = person
    centres = np.zeros((int(person[-1]) + 1, vectors.shape[1]), np.float32)
    for _ in range(ROUNDS):
        order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
        sums, filled = group_sums(vectors[order], cluster[order], len(sizes)), np.flatnonzero(sizes)
        centres[filled] = sums[filled] / sizes[filled, None]  # an empty cluster stays where it is
        before, cluster = cluster, _nearest_centre(vectors, centres)
        if np.array_equal(before, cluster):
            break
    return Clusters(centres, cluster)


def overlaps(person: Integers, cluster: Integers) -> list[tuple[int, int]]:
    """Each (person, cluster) that has candidates in common, those with most first."""
    counts = Counter(zip(person.tolist(), cluster.tolist(), strict=True))
    return sorted(counts, key=lambda pair: (-counts[pair], pair))


def farthest(vectors: Floats, centre: Floats, cap: int) -> Integers:
    """All but the `cap` normalised vectors that are nearest the centre."""
    return np.argsort(-(vectors @ centre), kind="stable")[cap:]


def _nearest_centre(vectors: Floats, centres: Floats) -> Integers:
    halves, step = np.square(centres).sum(1) / 2, max(1, BLOCK // len(centres))
    blocks = (vectors[start : start + step] for start in range(0, len(vectors), step))
    return np.concatenate([(block @ centres.T - halves).argmax(1) for block in blocks])
