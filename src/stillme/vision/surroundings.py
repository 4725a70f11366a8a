"""The small picture of a face and what is around it, from which its liveness is judged."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillme.vision.detector import Detection
from stillme.vision.liveness import RECIPE
from stillme.vision.tuning import LEAST_COLOUR, LEAST_SURROUNDINGS, SURROUNDINGS

_COLOUR_CELL = 4  # pixels that are averaged, so that a sensor's noise does not count as colour


def surroundings(picture: Image.Image, face: Detection) -> NDArray[np.uint8] | None:
    """Upright RGB, shifted to lie inside the picture. None for a tight crop or a grey picture."""
    across = sqrt(face.sides.prod())
    side = min(SURROUNDINGS * across, *picture.size)
    if side < LEAST_SURROUNDINGS * across:
        return None
    left, top = (
        min(max(middle - side / 2, 0), length - side)
        for middle, length in zip(face.centre.tolist(), picture.size, strict=True)
    )
    # Sampled with no smoothing, as in training: the grain is part of the evidence.
    step, size = side / RECIPE.size, (RECIPE.size, RECIPE.size)
    placing = (step, 0, left, 0, step, top)
    patch = picture.transform(size, Image.Transform.AFFINE, placing, Image.Resampling.BILINEAR)
    return np.asarray(patch.rotate(face.turn)) if _in_colour(patch) else None


def _in_colour(patch: Image.Image) -> bool:
    """An infrared picture may be tinted, but its colours all lie along one line."""
    colours = np.asarray(patch.reduce(_COLOUR_CELL), np.float32).reshape(-1, 3)
    colours -= colours.mean(axis=0)
    return bool(np.linalg.eigvalsh(colours.T @ colours)[1] >= len(colours) * LEAST_COLOUR**2)
