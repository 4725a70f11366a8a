"""Which stored faces show people who are being erased, by plain cosines."""

from collections.abc import Iterable

import numpy as np

from stillme.matching.levels import CosineLevels, nearest_cosine
from stillme.matching.protocol import NOBODY, Holdings
from stillme.records import Floats, Integers, Mask

_FALSE_DOUBLES = 0.05  # the chance that any member is taken for a double by mere resemblance


def doubles(members: Holdings, erased: Iterable[Holdings], levels: CosineLevels) -> Integers:
    """The members who seem to be one of the erased people, the most alike first.

    Confirmed faces, and what was learned from them, do not count: they may be a mistake.
    """

    def mean_of(cosines: Floats, rows: Mask) -> Floats:
        sums = np.bincount(members.person[rows], cosines[rows], members.people)
        means: Floats = sums / np.bincount(members.person[rows], minlength=members.people).clip(1)
        return means

    alike = np.full(members.people, -1.0)
    unaided = ~members.confirmed & (members.leans_on == NOBODY)
    for theirs in erased:
        cosines = levels.to_mean(members.vectors, theirs.vectors[theirs.enrolled])
        alike = np.max([alike, mean_of(cosines, members.enrolled), mean_of(cosines, unaided)], 0)
    least = max(levels.close, levels.table.score_at(_FALSE_DOUBLES / members.people))
    order = np.argsort(-alike)
    return order[alike[order] > least]


def possible_copies(
    faces: Floats, in_use: Mask, erased: Iterable[Holdings], levels: CosineLevels
) -> Mask:
    """Faces under other names that may show an erased person. One in use must be closer."""
    alike: Mask = _nearest(faces, erased) > np.where(in_use, levels.close, levels.loose)
    return alike


def nearer_to(faces: Floats, erased: Iterable[Holdings], enrolled: Floats) -> Mask:
    """Faces that are nearer to an erased one than to any that their holder enrolled."""
    nearer: Mask = _nearest(faces, erased) > nearest_cosine(faces, enrolled)
    return nearer


def _nearest(faces: Floats, erased: Iterable[Holdings]) -> Floats:
    cosines = np.full(len(faces), -1, np.float32)
    for theirs in erased:
        np.maximum(cosines, nearest_cosine(faces, theirs.vectors), out=cosines)
    return cosines


def more_like_member(
    seen: Floats, member: Floats, erased: Iterable[Holdings], levels: CosineLevels
) -> Mask:
    """Sightings that are more like a member's faces than like any erased person's."""
    to_erased = [levels.likeness(seen, theirs.vectors) for theirs in erased]
    more: Mask = levels.likeness(seen, member) > np.max([np.full(len(seen), -1), *to_erased], 0)
    return more
