"""How alike faces are, on the scale of a gallery's model, where no decision is wanted."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from stillme.gallery import Gallery
from stillme.matching.levels import CosineLevels
from stillme.matching.vectors import unit
from stillme.records import Floats, Template
from stillme.vision import find_model


def levels_of(gallery: Gallery) -> CosineLevels:
    """They are only a guess, and not `measured`, for a model with no impostor table."""
    settings = gallery.settings
    return _levels(settings.model, settings.cropped)


def likeness(vector: Floats, faces: Iterable[Template]) -> float:
    """The cosine to the nearest of the faces."""
    return max((float(unit(vector) @ face.vector) for face in faces), default=-1.0)


@lru_cache(maxsize=4)
def _levels(model: str, cropped: bool) -> CosineLevels:
    return CosineLevels.of(find_model(model).table_for(cropped), np.empty((0, 1), np.float32))
