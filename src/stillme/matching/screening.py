"""Whether a face that is offered under a name is that person's, by plain cosines."""

import numpy as np

from stillme.matching.levels import SAME_VECTOR, CosineLevels, closest_people, nearest_cosine
from stillme.matching.protocol import NOBODY, Holdings
from stillme.matching.vectors import unit
from stillme.records import Floats, Integers

_FALSE_LOOKALIKES = 0.02  # the chance that a stranger is said to look like any member
_ORDINARY_RATE = 0.05  # a face that more strangers than this would outscore is unlike a person


def lookalike(faces: Floats, profiles: Floats, levels: CosineLevels) -> int:
    """The row of the person whom these faces together surely show, or NOBODY."""
    (row,), (cosine,) = closest_people(unit(faces.mean(0))[None], profiles, np.array([NOBODY]))
    least = max(levels.sure, levels.table.score_at(_FALSE_LOOKALIKES / profiles.shape[1]))
    return int(row) if cosine > least else NOBODY


def clear_rival(face: Floats, own: Floats, row: int, profiles: Floats, levels: CosineLevels) -> int:
    """Another person whom the face is clearly more like than the one in `row`, or NOBODY."""
    (other,), (cosine,) = closest_people(face[None], profiles, np.array([row]))
    least = max(levels.sure, levels.likeness(face[None], own)[0] + levels.table.deviation)
    return int(other) if cosine > least else NOBODY


def is_unlike(face: Floats, own: Floats, levels: CosineLevels) -> bool:
    """Whether it is no more like a person's faces than an ordinary stranger's is."""
    ordinary = levels.to_mean(face[None], own)[0] < levels.table.score_at(_ORDINARY_RATE)
    return bool(ordinary and levels.likeness(face[None], own)[0] < levels.close)


def seem_different(faces: Floats, others: Floats, levels: CosineLevels) -> bool:
    """Whether no face of one person is close to the other's mean."""
    return levels.measured and bool(levels.to_mean(faces, others).max() < levels.close)


def enrolled_copies(new: Floats, theirs: Holdings) -> Integers:
    """For each new face, the id of the enrolled face that it repeats, or NOBODY."""
    cosines = np.where(theirs.enrolled, new @ theirs.vectors.T, -1)
    return np.where(cosines.max(1) >= SAME_VECTOR, theirs.ids[cosines.argmax(1)], NOBODY)


def sure_rivals(new: Floats, own: Integers, profiles: Floats, levels: CosineLevels) -> Integers:
    """For each face, the row of a person other than its `own` whom it surely resembles."""
    others, cosines = closest_people(new, profiles, own)
    return np.where(cosines > levels.sure, others, NOBODY)


def is_same_photo(face: Floats, faces: Floats, levels: CosineLevels) -> bool:
    return bool(nearest_cosine(face[None], faces)[0] > levels.same_photo)


def is_more_like(face: Floats, rival: Floats, own: Floats, levels: CosineLevels) -> bool:
    """Whether it is clearly nearer to one of the `rival` faces than to any of its `own`."""
    margin = nearest_cosine(face[None], rival)[0] - nearest_cosine(face[None], own)[0]
    return levels.measured and bool(margin > levels.table.deviation)
