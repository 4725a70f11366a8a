"""Error rates as pure functions of score arrays. Higher scores are more alike."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stillme.policies.classification import update_threshold
from stillme.records import Floats, Integers


def equal_error(genuine: Floats, impostor: Floats) -> tuple[float, float]:
    """The EER and its threshold: the mean of FMR and FNMR at the score where they are closest.

    As in bob.measure, a score equal to this threshold is accepted.

    >>> equal_error(np.array([2.0, 4, 5, 6]), np.array([0.0, 1, 1.5, 3]))
    (0.25, 3.0)
    """
    genuine, impostor = np.sort(genuine), np.sort(impostor)
    cuts = np.concatenate([genuine, impostor])
    cuts.sort(kind="stable")
    fmr = (len(impostor) - np.searchsorted(impostor, cuts)) / len(impostor)
    fnmr = np.searchsorted(genuine, cuts) / len(genuine)
    closest = np.abs(fmr - fnmr).argmin()
    return float(fmr[closest] + fnmr[closest]) / 2, float(cuts[closest])


def area_under_curve(genuine: Floats, impostor: Floats) -> float:
    """The chance that a genuine score exceeds an impostor's; a tie counts half."""
    impostor = np.sort(impostor)
    below = np.searchsorted(impostor, genuine) + np.searchsorted(impostor, genuine, side="right")
    return float(below.mean() / 2 / len(impostor))


def fnmr_at(genuine: Floats, impostor: Floats, fmr: ArrayLike) -> NDArray[np.float64]:
    """For each rate, the least FNMR of any threshold whose FMR is at most that rate."""
    allowed = (np.asarray(fmr) * len(impostor) + 1e-9).astype(int)
    thresholds = np.sort(impostor)[len(impostor) - 1 - allowed]
    return np.asarray(np.searchsorted(np.sort(genuine), thresholds, side="right") / len(genuine))


def split_scores(scores: Floats, owner: Integers) -> tuple[Floats, Floats]:
    """Genuine and impostor scores of probes × people. A stranger's `owner` is negative."""
    genuine = owner[:, None] == np.arange(scores.shape[1])
    return scores[genuine], scores[~genuine]


def person_eers(scores: Floats, owner: Integers) -> NDArray[np.float64]:
    """Each person's EER at a threshold of their own; NaN without both kinds of score."""
    eers = np.full(scores.shape[1], np.nan)
    for person, column in enumerate(scores.T):
        if (own := owner == person).any() and not own.all():
            eers[person] = equal_error(column[own], column[~own])[0]
    return eers


def searches(scores: Floats, owner: Integers, closed_set: bool = True) -> tuple[Floats, Floats]:
    """The top score of each member's search, −∞ if it names another, and of each stranger's.

    With no strangers, and `closed_set`, each probe is also searched for without its own person.
    """
    member, best = owner >= 0, scores.max(1)
    mated = np.where(scores.argmax(1) == owner, best, -np.inf)[member]
    if closed_set and member.all():
        own = owner[:, None] == np.arange(scores.shape[1])
        return mated, np.where(own, -np.inf, scores).max(1)
    return mated, best[~member]


def fnir_at(scores: Floats, owner: Integers, fpir: float) -> float:
    """Members not rightly named, at the lowest threshold that names at most `fpir` of strangers."""
    mated, unmated = searches(scores, owner)
    return float((mated <= update_threshold(unmated, fpir)).mean())
