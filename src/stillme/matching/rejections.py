"""Rejected faces as counter-examples, under any scorer."""

import numpy as np

from stillme.matching.vectors import unit
from stillme.records import Floats


def veto_rejected(scores: Floats, probes: Floats, profile: Floats, rejected: Floats) -> None:
    """In place, for one person: a face more like their rejected faces than like them scores 0."""
    # Several rejections of one look-alike describe them better together than singly.
    against = np.vstack([rejected, unit(rejected.mean(0))])
    vetoed = (probes @ against.T).max(1) > (probes @ unit(profile).T).max(1)
    scores[vetoed] = np.minimum(scores[vetoed], 0)
