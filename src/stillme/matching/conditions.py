"""Classifying a face's capture condition, such as blur or poor light, from its vector.

Faces that the model can hardly read are all alike, so scores between them count for less.
"""

import numpy as np

from stillme.matching.vectors import in_blocks, unit
from stillme.records import Conditions, Floats


def chances(known: Conditions, faces: Floats) -> Floats:
    """Faces × conditions; each row sums to 1."""
    axes = known.axes.reshape(-1, known.axes.shape[-1])

    def of(block: Floats) -> Floats:
        block = unit(block)
        along = np.square(block @ axes.T).reshape(len(block), *known.axes.shape[:2]).sum(2)
        log_likelihoods = along + block @ known.weights.T + known.bias
        odds = np.exp(log_likelihoods - log_likelihoods.max(1, keepdims=True))
        shares: Floats = odds / odds.sum(1, keepdims=True)
        return shares

    return in_blocks(of, faces)
