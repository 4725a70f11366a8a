"""Selection by MDIST: Algorithm 4 of Orrù, Marcialis and Roli (2020)."""

import numpy as np

from stillme.matching.protocol import State
from stillme.policies.protocol import Snapshot
from stillme.policies.subsets import cheapest_subset, squared_distances
from stillme.policies.two_stage import Candidates, Selection, TwoStage


class Mdist(TwoStage):
    """Each person keeps the candidates with the least sum of squared pairwise distances."""

    method = "mdist"
    why_kept = "one of the person's tightest set of faces"
    why_dropped = "the person's other faces make a tighter set"
    cost_of_distance = 1

    def select(self, candidates: Candidates, snapshot: Snapshot, state: State) -> Selection:
        keep = np.ones(len(candidates.person), bool)
        for own in candidates.crowded(snapshot.max_templates):
            costs = self.cost_of_distance * squared_distances(candidates.vectors[own])
            keep[own] = False
            keep[own[cheapest_subset(costs, snapshot.max_templates)]] = True
        return Selection(keep)
