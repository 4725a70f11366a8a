"""The error rates of scored probes, for everybody and for each group."""

from collections.abc import Mapping
from math import nan

import numpy as np
from numpy.typing import NDArray

from stillme.evaluation import metrics
from stillme.evaluation.faces import FaceSet
from stillme.evaluation.intervals import spread
from stillme.evaluation.results import FPIR, GroupFigures, Scored
from stillme.policies.classification import update_threshold
from stillme.records import Floats, Integers, Mask


def overall(scored: Scored, in_force: Floats, rate: float) -> dict[str, float]:
    """Fields of `Figures`. `in_force` has each probe's thresholds, for verify and identify."""
    _, owner, scores = scored
    genuine, impostor = metrics.split_scores(scores, owner)
    per_person = spread(metrics.person_eers(scores, owner))
    return {
        "eer": metrics.equal_error(genuine, impostor)[0],
        "person_eer_mean": per_person.mean,
        "person_eer_deviation": per_person.deviation,
        "auc": metrics.area_under_curve(genuine, impostor),
        "fnmr": float(metrics.fnmr_at(genuine, impostor, rate)),
        "fnir": metrics.fnir_at(scores, owner, FPIR),
        **_in_force(scored, in_force, np.ones(len(owner), bool)),
    }


def by_group(
    faces: FaceSet, enrolled: Integers, scored: Scored, in_force: Floats, rate: float
) -> Mapping[str, GroupFigures]:
    """A probe counts for its own group. `enrolled` has a face of each member, for theirs."""
    if faces.groups is None:
        return {}
    probes, owner, scores = scored
    threshold = update_threshold(metrics.split_scores(scores, owner)[1], rate)
    others = owner[:, None] != np.arange(scores.shape[1])
    found = {}
    for group in np.unique(faces.groups[probes]).tolist():
        rows = faces.groups[probes] == group
        genuine, impostor = metrics.split_scores(scores[rows], owner[rows])
        within = scores[rows][others[rows] & (faces.groups[enrolled] == group)]
        both_kinds = len(genuine) and len(impostor)
        found[group] = GroupFigures(
            people=len(np.unique(faces.person[probes[rows]])),
            genuine=len(genuine),
            impostor=len(impostor),
            eer=metrics.equal_error(genuine, impostor)[0] if both_kinds else nan,
            fnmr=_share(genuine <= threshold),
            fmr=_share(impostor > threshold),
            fmr_within=_share(within > threshold),
            **_in_force(scored, in_force, rows),
        )
    return found


def _in_force(scored: Scored, in_force: Floats, rows: Mask) -> dict[str, float]:
    """From margins over each probe's own threshold, which differs by batch and by source."""
    owner, scores, thresholds = scored.owner[rows], scored.scores[rows], in_force[rows]
    genuine, impostor = metrics.split_scores(scores - thresholds[:, :1], owner)
    closed_set = bool((scored.owner >= 0).all())
    mated, unmated = metrics.searches(scores - thresholds[:, 1:], owner, closed_set)
    return {
        "fmr_in_force": _share(impostor > 0),
        "fnmr_in_force": _share(genuine <= 0),
        "fpir_in_force": _share(unmated > 0),
        "fnir_in_force": _share(mated <= 0),
    }


def _share(errors: NDArray[np.bool_]) -> float:
    return float(errors.mean()) if len(errors) else nan
