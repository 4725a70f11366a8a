"""Selection by k-means: Algorithm 3 of Orrù, Marcialis and Roli (2020)."""

from collections import Counter

import numpy as np

from stillme.matching.protocol import State
from stillme.policies.clustering import cluster_people, farthest, overlaps
from stillme.policies.protocol import Snapshot
from stillme.policies.two_stage import Candidates, Selection, TwoStage


class Kmeans(TwoStage):
    """Each person keeps the candidates nearest the centre of the cluster with most of theirs."""

    method = "kmeans"
    why_kept = "near the centre of the person's cluster"
    why_dropped = "other faces are nearer the centre of the person's cluster"

    def select(self, candidates: Candidates, snapshot: Snapshot, state: State) -> Selection:
        keep, cap = np.ones(len(candidates.person), bool), snapshot.max_templates
        if not (crowded := candidates.crowded(cap)):
            return Selection(keep)
        centres, cluster = cluster_people(candidates.vectors, candidates.person)
        home = dict(reversed(overlaps(candidates.person, cluster)))
        for own in crowded:
            centre = centres[home[int(candidates.person[own[0]])]]
            keep[own[farthest(candidates.vectors[own], centre, cap)]] = False
        residents = Counter(home.values())
        sharing = frozenset(person for person in home if residents[home[person]] > 1)
        return Selection(keep, clusterless=sharing)
