"""Estimating a face's roll. The detector's landmarks cannot, since they are always near level.

The edges of the face are sampled on rings, where a roll is a shift, and correlated with a few
filters at every shift at once. `scripts/make_roll_filters.py` fits the filters.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillme.records import Floats
from stillme.vision.detector import Detection
from stillme.vision.patches import square
from stillme.vision.weights import DATA

FILTERS = DATA / "roll_filters.npy"
SPOKES = 48
ROLLS = (np.arange(SPOKES) * 360 / SPOKES + 180) % 360 - 180  # degrees clockwise
_SIDE = 26  # pixels of the patch
_REACH = 1.1  # its side, in face sizes
_SPOKE = np.exp(1j * np.radians(ROLLS)).astype(np.complex64)
_PLACES = np.linspace(2, 11.4, 7)[:, None] * _SPOKE + (_SIDE - 1) / 2 * (1 + 1j)
_PIXELS = (_PLACES.imag.round() * _SIDE + _PLACES.real.round()).astype(np.intp)
_SAMPLED = np.add.outer([0, -1, 1, -_SIDE, _SIDE], _PIXELS)  # each with its four neighbours


def roll_chances(picture: Image.Image, face: Detection) -> Floats:
    """The probability of each of `ROLLS`."""
    scores = np.fft.irfft((_filters() * np.fft.rfft(rings(picture, face))).sum(axis=1))
    chances: Floats = np.exp(scores - scores.max()).sum(axis=0)
    chances /= chances.sum()
    return chances


def rings(picture: Image.Image, face: Detection) -> Floats:
    """Features × spokes: each edge's direction against its spoke, its strength, and the shade."""
    patch = square(picture, face.centre.tolist(), face.size * _REACH, _SIDE)[0]
    # Square roots bring out the side of a face that is in shadow. Black is padding, not an edge.
    grey = np.sqrt(np.asarray(patch.convert("L"), np.float32)).take(_SAMPLED)
    shade, left, right, above, below = grey
    shown = grey.all(axis=0)
    edges = (right - left + 1j * (below - above)) * shown / _SPOKE
    strength = abs(edges)
    edges /= strength + (0.5 * strength.mean() + 1e-3)
    lines = edges * edges  # the same for dark on light as for light on dark
    shade = (shade - np.vdot(shade, shown) / np.float32(shown.sum() + 1)) * shown
    shade /= 2 * abs(shade).mean() + 0.05
    return np.concatenate([edges.real, edges.imag, lines.real, lines.imag, abs(edges), shade])


@cache
def _filters() -> NDArray[Any]:
    return np.fft.rfft(np.load(FILTERS).astype(np.float32)).conj()
