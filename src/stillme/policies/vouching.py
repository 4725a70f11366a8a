"""When sightings that a device confirmed, by a PIN or a badge, count as an operator's do."""

import numpy as np
from numpy.typing import NDArray

from stillme.matching.levels import CosineLevels
from stillme.records import Floats, Integers

DAYS_NEEDED = 3
_NEXT_DAY = 18 * 3600  # seconds; less than a day, as people do not arrive on the minute


def supported(vectors: Floats, times: NDArray[np.float64], levels: CosineLevels) -> Integers:
    """Of one person's vouched sightings, those of a face that came on enough separate days.

    The most typical is first. Repeats of one photo count once.
    """
    cosines = vectors @ vectors.T
    alike = cosines > levels.table.score_at(1e-4)
    for face in np.argsort(-(cosines * alike).sum(1), kind="stable"):
        group = np.flatnonzero(alike[face])
        days: list[int] = []
        for row in group[np.argsort(times[group])]:
            later = not days or times[row] - times[days[-1]] >= _NEXT_DAY
            if later and (cosines[row, days] < levels.same_photo).all():
                days.append(row)
        if len(days) >= DAYS_NEEDED:
            return np.concatenate([[face], group[group != face]])
    return np.empty(0, np.int64)
