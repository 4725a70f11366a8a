"""Pooling the frames of a visit, less any that show somebody else."""

import numpy as np

from stillme.matching.levels import CosineLevels
from stillme.matching.vectors import unit
from stillme.records import Floats, Mask


def _agreement(frames: Floats, levels: CosineLevels) -> Floats:
    """Each frame's cosine to the mean of the others, above what strangers share."""
    others, shared = (frames.sum(0) - frames) / (len(frames) - 1), np.float32(levels.table.mean)
    products = np.einsum("ij,ij->i", frames, others)
    agreement: Floats = (products - shared) / np.maximum(np.linalg.norm(others, axis=1), 1e-6)
    return agreement


def frames_of_one_person(frames: Floats, suspect: Floats, levels: CosineLevels) -> Mask | None:
    """The majority that agree, or None if there is none. `suspect` is whom they may pass for."""
    kept = np.ones(len(frames), bool)
    while kept.sum() > 1:
        agreement = _agreement(frames[kept], levels)
        # A member's photo among a stranger's frames is more like the member than like the rest.
        planted = levels.to_mean(frames[kept], suspect[None]) - levels.table.mean
        least = max(
            levels.table.score_at(0.05) - levels.table.mean, 0.6 * float(np.median(agreement))
        )
        slack = agreement - np.maximum(least, planted - levels.table.deviation)
        if slack.min() >= 0:
            break
        kept[np.flatnonzero(kept)[slack.argmin()]] = False
    return kept if 2 * kept.sum() > len(frames) else None


def pooled(frames: Floats, merit: Floats) -> Floats:
    """The weighted mean. It is the shorter the more the frames differ, and is scored as such."""
    weights = np.maximum(merit, 1e-3) ** 4  # with the square, 5% more visits are missed
    mean: Floats = (weights @ frames / weights.sum()).astype(np.float32)
    return mean


def as_sighting(mean: Floats, best: Floats, levels: CosineLevels) -> tuple[Floats, float]:
    """The normalised mean and its length.

    Where normalising would stretch a large part that all faces share, the best frame instead.
    """
    table = levels.table
    if table.conditions or abs(table.mean) < table.deviation / 2:
        return unit(mean), float(np.linalg.norm(mean))
    return best, 1.0
