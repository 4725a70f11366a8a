"""What vision makes of a photo, and what is known of the model that made it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

LEARNABLE_QUALITY = 0.15  # a poorer face is matched, but would do harm as a template


class Box(NamedTuple):
    """A face's corners, in pixels of the upright photo."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)


@dataclass(frozen=True, eq=False)
class Face:
    """One detected face. A bare vector is a face with nothing else known."""

    vector: Floats = field(repr=False)  # as the model made it, not normalised
    box: Box | None = None
    landmarks: Floats | None = field(default=None, repr=False)  # 5 × (x, y)
    confidence: float = 1.0  # the detector's
    quality: float = 1.0  # 0 to 1
    flaw: str | None = None  # why it is unfit to enrol, such as "too dark"
    crop: bytes | None = field(default=None, repr=False)  # a small JPEG, enough to embed again
    # The face with its background, for the liveness check. It is never stored.
    surroundings: NDArray[np.uint8] | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Conditions:
    """How a model's vectors behave in hard conditions, from hundreds of faces in each."""

    directions: Floats  # orthonormal rows that span the common conditions' mean faces
    # For a normalised face x, each condition's log-likelihood is |axes x|² + weights x + bias.
    axes: Floats
    weights: Floats
    bias: Floats
    kept: Floats  # the share of a score between two faces in a condition that counts
    of_age: Mask  # the condition is the person's age, and not the picture's
    width: float  # of impostor scores through a cheap camera, with the directions removed
    clear_length: float  # of a good photo's vector, before normalising


@dataclass(frozen=True)
class ImpostorTable:
    """Cosines between single photos of different people: `rates[i]` of them exceed `scores[i]`."""

    rates: tuple[float, ...]  # falling, from 0.5
    scores: tuple[float, ...]
    mean: float
    deviation: float
    conditions: Conditions | None = field(default=None, repr=False)

    def score_at(self, rate: float) -> float:
        """The cosine that at most `rate` of impostors exceed, read on the strict side.

        Between rows it is the stricter row; past the last, the tail's line is followed.
        """
        for row_rate, score in zip(self.rates, self.scores, strict=True):
            if row_rate <= rate * (1 + 1e-9):
                return score
        tail = max(len(self.rates) - 4, 0)
        slope = (self.scores[-1] - self.scores[tail]) / np.log(self.rates[tail] / self.rates[-1])
        return min(1.0, float(self.scores[-1] + slope * np.log(self.rates[-1] / rate)))
