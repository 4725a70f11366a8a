"""Self-training with eigenfaces, after Roli and Marcialis (2006)."""

import numpy as np
from scipy.linalg import eigh  # unlike NumPy's, it stays in single precision

from stillme.matching.calibration import Calibration
from stillme.matching.protocol import NOBODY, Holdings, Legibility
from stillme.matching.scorers import NearestScorer
from stillme.matching.vectors import group_starts, group_sums
from stillme.policies.classification import PAPERS_FAR, Labels, new_rows, update_threshold
from stillme.policies.protocol import Hold, Snapshot
from stillme.policies.two_stage import TwoStage
from stillme.records import Floats, Integers, Threshold

VARIANCE = 0.95


class Eigenspace:
    """A matcher: the templates' principal components, and each person's mean in them."""

    def __init__(self, vectors: Floats, person: Integers) -> None:
        self.centre = vectors.mean(0)
        self.axes, points = _principal_components(vectors - self.centre)
        sizes = np.bincount(person).astype(np.float32)
        self.means = group_sums(points, person, len(sizes)) / sizes[:, None]
        self.impostors = self._closeness(points)[person[:, None] != np.arange(len(sizes))]

    def scores(
        self, probes: Floats, source: str = "", legibility: Legibility | None = None
    ) -> Floats:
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
    _last: tuple[Floats, Integers, Eigenspace] | None = None

    def fit(self, vectors: Floats, person: Integers) -> Eigenspace:
        """The last fit is kept, as matching and the next update both need it."""
        last = self._last
        if not (last and np.array_equal(last[1], person) and np.array_equal(last[0], vectors)):
            last = self._last = vectors, person, Eigenspace(vectors, person)
        return last[2]

    def summarise(self, holdings: Holdings) -> Floats:
        return NearestScorer().summarise(holdings)

    def matcher(self, profiles: Floats, calibration: Calibration) -> Eigenspace:
        real = (profiles != profiles[0]).any(2)  # the rest is padding
        real[0] = True
        person, rank = np.nonzero(real.T)
        return self.fit(profiles[rank, person], person)


class Pca(TwoStage):
    """Admits by the distance to a person's mean in the eigenspace, and keeps all it admits."""

    method = "pca"
    capped = False
    why_kept = "passed the update threshold in the eigenspace"

    def __init__(self, *, far: float = PAPERS_FAR, claimed: bool = False) -> None:
        super().__init__(far=far, claimed=claimed)
        self.scorer = self._spaces = EigenspaceScorer()

    def admit(self, snapshot: Snapshot, templates: Holdings) -> tuple[Labels, list[Hold]]:
        rows, claims = new_rows(snapshot), snapshot.sightings.claimed
        if self.claimed:
            rows = rows[claims[rows] != NOBODY]
        space = self._spaces.fit(templates.vectors, templates.person)
        scores = space.scores(snapshot.sightings.vectors[rows])
        person = claims[rows] if self.claimed else scores.argmax(1)
        score = scores[np.arange(len(rows)), person]
        passed = score > update_threshold(space.impostors, self.far)
        labels = Labels(rows, person, group_starts(templates.person)[person], score)
        return labels.take(passed & snapshot.permits(rows, person)), []


def _principal_components(centred: Floats) -> tuple[Floats, Floats]:
    """The axes, as columns, that hold `VARIANCE` of the variance, and the rows along them."""
    wide = centred.shape[0] < centred.shape[1]  # then the rows' Gram matrix is the smaller
    values, bases = eigh(centred @ centred.T if wide else centred.T @ centred, driver="evd")
    values = np.maximum(values[::-1], 0)
    count = int((values.cumsum() - values < VARIANCE * values.sum()).sum())
    scales, bases = np.sqrt(values[:count]), np.ascontiguousarray(bases[:, ::-1][:, :count])
    return (centred.T @ (bases / scales), bases * scales) if wide else (bases, centred @ bases)
