"""Selection by least risk, after Rattani et al. (2012) and Zhu, Lafferty and Ghahramani (2003)."""

import numpy as np
from numpy.typing import NDArray

from stillme.matching.protocol import State
from stillme.policies.classification import groups, new_rows
from stillme.policies.protocol import Snapshot
from stillme.policies.two_stage import Candidates, Selection, TwoStage
from stillme.records import Floats, Integers

NEIGHBOURS = 10
LEAK = 1e-9  # gives sightings with no path to a template the label 0

Reals = NDArray[np.float64]


class Risk(TwoStage):
    """Propagates labels over a graph of faces, and keeps the sightings that lower the risk."""

    method = "risk"
    capped = False
    why_kept = "it lowers the expected risk of mislabelling"

    def select(self, candidates: Candidates, snapshot: Snapshot, state: State) -> Selection:
        keep = ~candidates.new
        if keep.all():
            return Selection(keep)
        # The graph is the same for everybody; only the labels differ.
        rows, owner = np.sort(new_rows(snapshot)), candidates.person[keep]
        weights = graph(np.vstack([snapshot.sightings.vectors[rows], candidates.vectors[keep]]))
        unlabelled = weights[: len(rows)].astype(np.float64)
        inverse = np.linalg.inv(np.diag(unlabelled.sum(1) + LEAK) - unlabelled[:, : len(rows)])
        for person, own in enumerate(groups(candidates.person)):
            new = own[candidates.new[own]]
            labels = inverse @ unlabelled[:, len(rows) :][:, owner == person].sum(1)
            nodes = np.searchsorted(rows, candidates.row[new])
            likely = labels[nodes] > 0.5
            keep[new[likely][least_risk(labels, inverse, nodes[likely])]] = True
        return Selection(keep)


def graph(vectors: Floats) -> Floats:
    """Weights exp(−d² / σ²) between nearest neighbours, σ being their median distance."""
    squares = np.maximum(2 - 2 * (vectors @ vectors.T), 0)
    np.fill_diagonal(squares, np.inf)
    count = min(NEIGHBOURS, len(vectors) - 1)
    edges = np.arange(len(vectors))[:, None], np.argpartition(squares, count - 1)[:, :count]
    weights = np.zeros_like(squares)
    weights[edges] = np.exp(-squares[edges] / max(np.median(squares[edges]), 1e-12))
    symmetric: Floats = np.maximum(weights, weights.T)
    return symmetric


def least_risk(labels: Reals, inverse: Reals, nodes: Integers) -> list[int]:
    """Greedily, which of `nodes` to label 1 while the expected risk falls.

    Fixing a node's label moves the harmonic labels along its column of the inverse Laplacian.
    """
    chosen: list[int] = []
    left, columns = np.arange(len(nodes)), inverse[:, nodes]
    while len(left):
        own = labels[nodes[left]]
        pull = columns[:, left] / columns[nodes[left], left]
        if_one, if_zero = labels[:, None] + (1 - own) * pull, labels[:, None] - own * pull
        expected = own * _risk(if_one) + (1 - own) * _risk(if_zero)
        best = int(expected.argmin())
        if expected[best] >= _risk(labels) - 1e-9:
            break
        chosen.append(int(left[best]))
        labels = if_one[:, best]
        columns = columns - np.outer(pull[:, best], columns[nodes[left[best]]])
        left = np.delete(left, best)
    return chosen


def _risk(labels: Reals) -> Reals:
    total: Reals = np.minimum(labels, 1 - labels).sum(0)
    return total
