"""Pooling the frames of a visit, less any that show somebody else."""

import numpy as np

from stillme.matching.levels import SAME_VECTOR, CosineLevels, earlier_copies
from stillme.matching.protocol import NOBODY
from stillme.matching.vectors import unit
from stillme.records import Floats, Integers, Mask


def _agreement(frames: Floats, levels: CosineLevels) -> Floats:
    """Each frame's cosine to the mean of the others, above what strangers share."""
    others, shared = (frames.sum(0) - frames) / (len(frames) - 1), np.float32(levels.table.mean)
    products = np.einsum("ij,ij->i", frames, others)
    agreement: Floats = (products - shared) / np.maximum(np.linalg.norm(others, axis=1), 1e-6)
    return agreement


def _majority(frames: Floats, floors: Floats, levels: CosineLevels) -> Mask | None:
    """Drop frames until each agrees with the rest by its floor. None if that takes half."""
    kept = np.ones(len(frames), bool)
    while kept.sum() > 1:
        agreement = _agreement(frames[kept], levels)
        least = max(
            levels.table.score_at(0.05) - levels.table.mean, 0.6 * float(np.median(agreement))
        )
        slack = agreement - np.maximum(least, floors[kept])
        if slack.min() >= 0:
            break
        kept[np.flatnonzero(kept)[slack.argmin()]] = False
    return kept if 2 * kept.sum() > len(frames) else None


def frames_to_use(frames: Floats, suspect: Floats, levels: CosineLevels) -> tuple[Integers, bool]:
    """Rows of the frames that count, and whether they surely show one person.

    Copies of a frame count once. `suspect` is whom the frames may pass for.
    """
    rows = np.flatnonzero(earlier_copies(frames, SAME_VECTOR) == NOBODY)
    if (agreeing := _majority(frames[rows], np.zeros(len(rows), np.float32), levels)) is None:
        return rows, False
    # A member's photo among a look-alike's frames is more like the member than like the rest.
    rows, table = rows[agreeing], levels.table
    floors = levels.to_mean(frames[rows], suspect[None]) - table.mean - table.deviation
    own = _majority(frames[rows], floors, levels)
    return (rows, False) if own is None else (rows[own], True)


def pooled(frames: Floats, merit: Floats) -> Floats:
    """The weighted mean. It is not normalised, so frames that differ lower its scores."""
    weights = np.maximum(merit, 1e-3) ** 4  # with the square, 5% more visits are missed
    mean: Floats = (weights @ frames / weights.sum()).astype(np.float32)
    return mean


def as_sighting(mean: Floats, best: Floats, levels: CosineLevels) -> tuple[Floats, float]:
    """The normalised mean and its length.

    For a model whose faces share a large common component, the best frame instead.
    """
    table = levels.table
    if table.conditions or abs(table.mean) < table.deviation / 2:
        return unit(mean), float(np.linalg.norm(mean))
    return best, 1.0
