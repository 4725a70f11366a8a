"""A low-rank linear map that shrinks some directions of a vector and keeps the rest."""

from dataclasses import dataclass

import numpy as np

from stillme.matching.vectors import in_blocks, lengths_of
from stillme.records import Floats


@dataclass(frozen=True)
class Whitening:
    directions: Floats  # orthonormal rows
    removed: Floats  # the share of each direction that is taken away

    @classmethod
    def without(cls, directions: Floats) -> Whitening:
        return cls(directions, np.ones(len(directions), np.float32))

    def then(self, other: Whitening | None) -> Whitening:
        """Both maps, whose directions must be orthogonal to each other."""
        if other is None:
            return self
        directions = np.vstack([self.directions, other.directions])
        return Whitening(directions, np.append(self.removed, other.removed))

    def apply(self, vectors: Floats) -> Floats:
        if not len(self.removed):
            return vectors
        rest = vectors - (vectors @ self.directions.T * self.removed) @ self.directions
        return rest.astype(np.float32, copy=False)

    def lengths(self, vectors: Floats, before: Floats | None = None) -> Floats:
        """Of the whitened vectors, without making them. `before` are their own, if known."""
        before = lengths_of(vectors) if before is None else before
        shares = self.removed * (2 - self.removed)
        lost = in_blocks(lambda block: np.square(block @ self.directions.T) @ shares, vectors)
        lengths: Floats = np.sqrt(np.maximum(before**2 - lost, 1e-6))
        return lengths
