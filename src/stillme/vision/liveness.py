"""Detecting prints and screens (presentation attacks) with Minivision's MiniFASNetV2."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stillme.errors import ModelError
from stillme.records import Face, Floats
from stillme.vision.spec import Recipe
from stillme.vision.tuning import LIVE, NOT_LIVE
from stillme.vision.weights import Weights

if TYPE_CHECKING:
    from stillme.vision.embedders import NetworkEmbedder

RECIPE = Recipe(size=80, colour="bgr")
_PUBLISHED = Weights(
    "minifasnet_v2.onnx",
    "d7b3cd9ba8a7ceb13baa8c4720902e27ca3112eff52f926c08804af6b6eecc7b",
    "garciafido/minifasnet-v2-anti-spoofing-onnx",
)
_CLASSES = 3


def judge_liveness(faces: Sequence[Face]) -> bool | None:
    """Of one face, or of a visit's frames. None if it is in doubt or cannot be judged.

    Only faces with `surroundings` need the model, and raise ModelError if it is missing.
    """
    shown = [(face.surroundings, face.box) for face in faces if face.surroundings is not None]
    if not shown:
        return None
    odds = live_odds(np.array([patch for patch, _ in shown], np.float32))
    if np.median(odds) > LIVE:
        return True
    sizes = [max(box.right - box.left, box.bottom - box.top) if box else 0 for _, box in shown]
    return False if np.median(odds - np.interp(sizes, *NOT_LIVE)) <= 0 else None


def live_odds(patches: Floats) -> Floats:
    """The model's log odds of "live", for each of a batch of `Face.surroundings`."""
    printed, live, replayed = load_liveness()(patches).T
    odds: Floats = live - np.logaddexp(printed, replayed)
    return odds


def liveness_weights() -> Weights:
    own = os.environ.get("STILLME_LIVENESS_MODEL")
    if not own:
        return _PUBLISHED
    return Weights(str(Path(own).expanduser().absolute()), origin="STILLME_LIVENESS_MODEL")


def load_liveness() -> NetworkEmbedder:
    """The network, downloaded if need be. A ModelError says how to get it, or do without."""
    weights = liveness_weights()
    try:
        weights.checked()
        return _network(weights, weights.checksum())
    except ModelError as error:
        raise ModelError(
            f"the liveness check cannot run: {str(error).rstrip('.')}. A camera's settings can "
            "turn the check off, which lets printed photos pass",
            "STILLME_LIVENESS_MODEL can name a file of your own. To do without: "
            "`stillme sources set NAME --liveness off`, or `stillme watch --no-liveness`.",
        ) from error


@lru_cache(maxsize=2)
def _network(weights: Weights, _checksum: str) -> NetworkEmbedder:
    from stillme.vision.embedders import NetworkEmbedder

    network = NetworkEmbedder(weights, RECIPE, threads=1)
    values = network(np.zeros((1, RECIPE.size, RECIPE.size, 3), np.float32)).shape[1]
    if values != _CLASSES:
        raise ModelError(f"{weights.path} gives {values} values, expected {_CLASSES}")
    return network
