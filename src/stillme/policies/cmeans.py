"""Selection by hard C-means: Tuveri, Mura, Marcialis and Roli (2015)."""

import numpy as np

from stillme.matching.protocol import State
from stillme.policies.clustering import cluster_people, farthest, overlaps
from stillme.policies.protocol import Snapshot
from stillme.policies.two_stage import Candidates, Selection, TwoStage


class Cmeans(TwoStage):
    """A cluster goes to the person with most candidates in it; one with none learns nothing."""

    method = "cmeans"
    why_kept = "near the centre of the cluster that the person won"
    why_dropped = "other faces are nearer the centre of the cluster that the person won"

    def select(self, candidates: Candidates, snapshot: Snapshot, state: State) -> Selection:
        keep, cap = np.ones(len(candidates.person), bool), snapshot.max_templates
        if not (crowded := candidates.crowded(cap)):
            return Selection(keep)
        centres, cluster = cluster_people(candidates.vectors, candidates.person)
        winners: dict[int, int] = {}
        won: dict[int, int] = {}
        for person, contested in overlaps(candidates.person, cluster):
            if winners.setdefault(contested, person) == person:
                won.setdefault(person, contested)
        for own in crowded:
            if (person := int(candidates.person[own[0]])) in won:
                keep[own[farthest(candidates.vectors[own], centres[won[person]], cap)]] = False
            else:
                keep[own] = ~candidates.new[own] & (np.arange(len(own)) < cap)
        return Selection(keep, clusterless=frozenset(range(len(centres))).difference(won))
