"""Lowering scores by a face's quality and vector length, while a site has little evidence."""

import numpy as np

from stillme.matching.calibration import Calibration, maturity
from stillme.matching.constants import (
    CLEAR_FACE_CAUTION,
    CLEAR_QUALITY,
    FULL_CAUTION_PEOPLE,
    READABLE_LENGTH,
)
from stillme.records import Floats


def cautions(calibration: Calibration, quality: Floats, lengths: Floats, people: int = 1) -> Floats:
    """A column: the share of each probe's scores that counts. `lengths` are before normalising.

    Very good photos, and faces that the model cannot read in some way that is not among its
    conditions, are both more alike than its statistics expect. With more `people`, less is taken
    from good photos, as the enrolled faces themselves show how alike such photos are.
    """
    kept = np.ones((len(quality), 1), np.float32)
    if calibration.table and calibration.table.conditions and not calibration.fixed:
        share = lengths / calibration.table.conditions.clear_length
        trust = max((source.trust for source in calibration.sources.values()), default=0)
        readable = np.where(share < 0.25, 1, np.minimum(share / READABLE_LENGTH, 1) ** 8)
        kept[:, 0] = readable ** (1 - maturity(trust))
        if not calibration.knows_members:
            lost = CLEAR_FACE_CAUTION * FULL_CAUTION_PEOPLE / max(people, FULL_CAUTION_PEOPLE)
            kept[:, 0] *= np.interp(quality, CLEAR_QUALITY, (1, 1 - lost))
    return kept
