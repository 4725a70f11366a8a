"""A low-rank linear map that dims what many faces at a site share, such as a camera's look."""

from dataclasses import dataclass

import numpy as np

from stillme.matching.vectors import group_means, lengths_of, unit
from stillme.records import Floats, Integers

SHORT = 256  # vectors up to this length are cheap enough to fit exactly
_RANK = 128
_LARGEST_SHARE = 0.025  # of the fit that one person can be, or the lens would dim their identity
_PRIOR_FACES = 50  # the fit is shrunk as if so many more faces had shown no pattern
_WITHIN = 1.5  # weight of differences between one person's faces
_CHUNK = 8192


@dataclass(frozen=True)
class Lens:
    directions: Floats  # orthonormal rows
    dimming: Floats  # the share of each direction that is taken away

    @classmethod
    def clear(cls, length: int) -> "Lens":
        return cls(np.zeros((0, length), np.float32), np.zeros(0, np.float32))

    def apply(self, vectors: Floats) -> Floats:
        if not len(self.dimming):
            return vectors
        dimmed = vectors - (vectors @ self.directions.T * self.dimming) @ self.directions
        return dimmed.astype(np.float32, copy=False)

    def lengths(self, vectors: Floats) -> Floats:
        """Of the vectors as seen through the lens, without making them."""
        squares, lost = lengths_of(vectors) ** 2, self.dimming * (2 - self.dimming)
        for start in range(0, len(vectors), _CHUNK):
            rows = slice(start, start + _CHUNK)
            squares[rows] -= np.square(vectors[rows] @ self.directions.T) @ lost
        lengths: Floats = np.sqrt(np.maximum(squares, 1e-4))
        return lengths


def _shares(identities: Integers, prior: float = 0) -> Floats:
    """A weight for each face: even, shrunk by `prior` more faces, and capped for each identity."""
    sizes = np.bincount(identities)[identities]
    return np.minimum(1 / (len(identities) + prior), _LARGEST_SHARE / sizes).astype(np.float32)


def mean_face(vectors: Floats, identities: Integers) -> Floats:
    weights = _shares(identities)
    mean: Floats = weights @ vectors / weights.sum()
    return mean


def fit_lens(vectors: Floats, identities: Integers, *, within: bool = True) -> Lens:
    """Remove the mean face, and whiten what is left as far as the evidence goes.

    Directions in which one person's faces differ are dimmed more than those that tell people
    apart. Only products of vectors are used, so their length and coordinates do not matter.
    """
    _, identities, sizes = np.unique(identities, return_inverse=True, return_counts=True)
    common = unit(mean_face(vectors, identities))
    rest = vectors - np.outer(vectors @ common, common)
    centres = group_means(rest, identities, len(sizes))[identities]

    # Whitening pushes apart the very people who were seen, which pays where they keep returning.
    returns = len(vectors) - len(sizes)
    total = (0.15 + 0.95 * returns / len(vectors)) * _shares(identities, _PRIOR_FACES)
    inner = np.minimum(1 / (returns + 2 * _PRIOR_FACES), 2 * _LARGEST_SHARE / sizes[identities])
    # Among passers-by alone the few groups are chance, and dimming would only confirm them.
    trust = within * min(max((returns / len(vectors) - 0.06) / 0.1, 0), 1)
    inner = total + (_WITHIN * trust * inner).astype(np.float32)
    weighted = np.sqrt(total)[:, None] * centres + np.sqrt(inner)[:, None] * (rest - centres)

    variances, directions = _leading_directions(weighted, _RANK - 1)
    variances += _typical_variance(rest[np.unique(identities, return_index=True)[1][:200]])
    kept = np.sqrt(variances.min(initial=np.inf) / variances)  # meets the undimmed rest smoothly
    return Lens(np.vstack([common, directions]), np.append(1, 1 - kept).astype(np.float32))


def _typical_variance(one_each: Floats) -> float:
    """Along the direction of a typical face: over `n` even directions it would be 1 / n."""
    products = (one_each @ one_each.T)[np.triu_indices(len(one_each), 1)]
    variance = (products**2).sum() / max(len(products), 1) / np.mean(lengths_of(one_each) ** 2)
    return max(float(variance), 1e-9)


def _leading_directions(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of rowsᵀ·rows, and their directions."""
    span = None
    if rows.shape[1] > SHORT:
        mix = np.random.default_rng(0).standard_normal((2 * count, len(rows)), np.float32)
        span = _orthonormal(_orthonormal(mix @ rows) @ rows.T @ rows)
        rows = rows @ span.T
    values, vectors = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    leading = np.flatnonzero(values > 1e-5 * values.max(initial=1e-6))[::-1][:count]
    directions = vectors.T[leading].astype(np.float32)
    return values[leading].astype(np.float32), directions if span is None else directions @ span


def _orthonormal(rows: Floats) -> Floats:
    """Rows with the same span. For long rows this is many times faster than a QR."""
    wide = rows.astype(np.float64)
    values, vectors = np.linalg.eigh(wide @ wide.T)
    real = values > 1e-10 * values.max(initial=1e-20)
    basis: Floats = ((vectors[:, real] / np.sqrt(values[real])).T @ wide).astype(np.float32)
    return basis
