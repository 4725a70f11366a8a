"""The whitening: directions in which a site's faces vary more than the model's do."""

import numpy as np

from stillme.calibration.constants import (
    LARGEST_SHARE,
    MEAN_FACE,
    PRIOR_VISITS,
    VISITS_EACH,
    WITHIN,
)
from stillme.calibration.sample import Sample
from stillme.matching.constants import PRIOR_PEOPLE
from stillme.matching.vectors import group_means
from stillme.matching.whitening import Whitening
from stillme.records import Floats, Integers, Mask

_RANK = 128


def scatter(sample: Sample, faces: Floats, rows: Mask) -> Floats:
    """Vectors whose outer products sum to what is whitened, from these rows of the sample."""
    return np.vstack(
        [_within(faces[rows], sample.cluster[rows]), _mean_face(sample, faces, rows)]
    ).astype(np.float32)


def _within(faces: Floats, cluster: Integers) -> Floats:
    """The ways in which one person's faces differ."""
    _, cluster, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    residuals, size = faces - group_means(faces, cluster, len(sizes))[cluster], sizes[cluster]
    weights = np.where(size > 1, np.minimum(1, VISITS_EACH / size), 0)
    weights *= WITHIN * size / np.maximum(size - 1, 1) / (weights.sum() + 4 * PRIOR_VISITS)
    # With few people, one person's drift or poisoning could dominate, so it is weighted down.
    weights *= _crowd(int((sizes > 1).sum()))
    weighted: Floats = (np.sqrt(weights)[:, None] * residuals)[weights > 0]
    return weighted


def _mean_face(sample: Sample, faces: Floats, rows: Mask) -> Floats:
    weights = np.minimum(1 / (rows.sum() + 2 * PRIOR_VISITS), LARGEST_SHARE / sample.size[rows])
    # The mean of a few members reflects their identities, so they count only when they are many.
    weights[~sample.stranger[rows]] *= _crowd(sample.population.size)
    mass = max(float(weights.sum()), 1e-9)
    mean = weights @ faces[rows] / mass
    # The mean of a few identities is mostly chance, and is shrunk by as much (James and Stein).
    by_chance = np.square(np.bincount(sample.identity[rows], weights) / mass).sum() / 2
    real = max(1 - by_chance / max(float(mean @ mean), 1e-9), 0) * mass**2
    weighted: Floats = MEAN_FACE**0.5 * real * mean
    return weighted


def _crowd(people: int) -> float:
    """From 0 for a few people to 1 for many."""
    return people**2 / (people**2 + PRIOR_PEOPLE**2)


def whitening_of(rows: Floats, variance: float) -> Whitening:
    """Whitens the scatter of the rows, added to an even `variance` in every direction."""
    wide = rows.shape[0] < rows.shape[1]  # then the rows' Gram matrix is the smaller
    values, bases = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows).astype(np.float64))
    leading = np.flatnonzero(values > 1e-3 * variance)[::-1][:_RANK]
    values, bases = values[leading], bases.T[leading]
    if wide:
        bases = (bases / np.sqrt(values)[:, None]).astype(np.float32) @ rows
    # Past the rank nothing is shrunk, so the last direction must meet the rest smoothly.
    least = values[-1] if len(values) == _RANK else 0
    kept = np.sqrt((variance + least) / (variance + values))
    return Whitening(bases.astype(np.float32), (1 - kept).astype(np.float32))


def scatter_behind(whitening: Whitening, variance: float) -> Floats:
    """The inverse of `whitening_of`."""
    values = variance * (1 / np.square(1 - whitening.removed) - 1)
    rows: Floats = np.sqrt(values)[:, None] * whitening.directions
    return rows
