"""Projections: an exact one that shortens long vectors, and a 2-D one for a figure."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from stillme.evaluation.protocols import Split
from stillme.evaluation.results import Sketch
from stillme.matching.vectors import group_sums, unit
from stillme.records import Floats, Integers

SKETCHED_PEOPLE = 4


def shorten(vectors: Floats, rows: Integers) -> Floats:
    """`rows` in coordinates of their own span, which keeps every dot product; the rest are zero.

    n vectors span at most n dimensions, far fewer than BSIF's 36,864. Vectors that would not
    shrink by half are returned as they are.
    """
    if vectors.shape[1] < 2 * len(rows):
        return vectors
    used = vectors[rows]
    # Pivoting lets Cholesky's factorisation take repeated photos.
    factor, pivots, rank, _ = dpstrf((used @ used.T).astype(np.float64), lower=1, tol=1e-6)
    short = np.zeros((len(vectors), rank), np.float32)
    short[rows[pivots - 1]] = np.tril(factor)[:, :rank]
    return short


def sketch(vectors: Floats, split: Split) -> Sketch:
    """The first two principal components of the few members who look most alike."""
    faces = np.concatenate([split.enrolled, *split.batches])
    faces = faces[np.argsort(split.owner[faces], kind="stable")]
    owner = split.owner[faces]
    means = unit(group_sums(vectors[faces[owner >= 0]], owner[owner >= 0], len(split.members)))
    likeness = means @ means.T
    around = np.argsort(-likeness, axis=1, kind="stable")[:, :SKETCHED_PEOPLE]
    members = np.sort(around[np.take_along_axis(likeness, around, 1).sum(1).argmax()])
    shown = vectors[faces[np.isin(owner, members)]]
    centre = shown.mean(0)
    axes = np.linalg.svd(shown - centre, full_matrices=False)[2][:2]
    points = np.zeros((len(faces), 2), np.float32)
    points[:, : len(axes)] = (vectors[faces] - centre) @ axes.T
    return Sketch(members, faces, owner, points)
