"""Self-training with eigenfaces, after Roli and Marcialis (2006)."""

import numpy as np

from stillme.matching.protocol import NOBODY, Holdings, State
from stillme.matching.scorers import NearestScorer
from stillme.matching.vectors import group_starts, group_sums
from stillme.policies.classification import Labels, new_rows, update_threshold
from stillme.policies.protocol import Hold, Snapshot
from stillme.policies.two_stage import TwoStage
from stillme.records import Floats, ImpostorTable, Integers, Threshold

VARIANCE = 0.95


class Eigenspace:
    """A matcher: the templates' principal components, and each person's mean in them."""

    def __init__(self, vectors: Floats, person: Integers) -> None:
        self.centre = vectors.mean(0)
        centred = vectors - self.centre
        self.axes = _principal_axes(centred)
        points, sizes = centred @ self.axes, np.bincount(person).astype(np.float32)
        self.means = group_sums(points, person, len(sizes)) / sizes[:, None]
        self.impostors = self._closeness(points)[person[:, None] != np.arange(len(sizes))]

    def scores(self, probes: Floats, source: str = "") -> Floats:
        return self._closeness((probes - self.centre) @ self.axes)

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        rate /= len(self.means) if identify else 1
        value, count = update_threshold(self.impostors, rate), len(self.impostors)
        return Threshold(
            value, f"{count} scores of templates against other people", count < 1 / rate
        )

    def _closeness(self, points: Floats) -> Floats:
        """1 − d² / 2, which would be the cosine had nothing been projected away."""
        squares = np.square(points).sum(1)[:, None] + np.square(self.means).sum(1)
        closeness: Floats = 1 + points @ self.means.T - squares / 2
        return closeness


class EigenspaceScorer:
    name = "eigenspace"

    def summarise(self, holdings: Holdings) -> Floats:
        return NearestScorer().summarise(holdings)

    def matcher(self, profiles: Floats, state: State, table: ImpostorTable | None) -> Eigenspace:
        real = (profiles != profiles[0]).any(2)  # the rest is padding
        real[0] = True
        person, rank = np.nonzero(real.T)
        return Eigenspace(profiles[rank, person], person)


class Pca(TwoStage):
    """Admits by the distance to a person's mean in the eigenspace, and keeps all it admits."""

    method = "pca"
    capped = False
    why_kept = "passed the update threshold in the eigenspace"
    scorer = EigenspaceScorer()

    def admit(self, snapshot: Snapshot, templates: Holdings) -> tuple[Labels, list[Hold]]:
        rows, claims = new_rows(snapshot), snapshot.sightings.claimed
        if self.claimed:
            rows = rows[claims[rows] != NOBODY]
        space = Eigenspace(templates.vectors, templates.person)
        scores = space.scores(snapshot.sightings.vectors[rows])
        person = claims[rows] if self.claimed else scores.argmax(1)
        score = scores[np.arange(len(rows)), person]
        passed = score > update_threshold(space.impostors, self.far)
        labels = Labels(rows, person, group_starts(templates.person)[person], score)
        return labels.take(passed & snapshot.permits(rows, person)), []


def _principal_axes(centred: Floats) -> Floats:
    """Columns that hold `VARIANCE` of the variance, from the smaller of the two Gram matrices."""
    wide = centred.shape[0] < centred.shape[1]
    values, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    values, axes = np.maximum(values[::-1], 0), axes[:, ::-1]
    count = int((values.cumsum() - values < VARIANCE * values.sum()).sum())
    values, axes = values[:count], np.ascontiguousarray(axes[:, :count])
    principal: Floats = centred.T @ (axes / np.sqrt(values)) if wide else axes
    return principal
