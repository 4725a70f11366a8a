"""Signs, in the recent sightings, of problems that an operator should look at."""

import numpy as np

from stillme.matching.levels import CosineLevels, closest_people
from stillme.matching.vectors import unit
from stillme.records import Floats, Integers, Mask

_ENOUGH, _RECENT = 5, 20  # sightings of one person
_OFTEN = 0.3


def drift(enrolled: Floats, seen: Floats, levels: CosineLevels) -> str | None:
    """`seen` holds the sightings that seem to show a person, oldest first."""
    if len(seen) < _ENOUGH:
        return None
    cosines = seen @ unit(enrolled.sum(0))
    span = min(len(cosines) // 3, _RECENT)
    early, late = np.median(cosines[:span]), np.median(cosines[-span:])
    if late < levels.close:
        return "recent faces barely resemble the enrolled ones"
    if span >= _ENOUGH and early - late > 1.5 * levels.table.deviation:
        return "recent faces resemble the enrolled ones much less than earlier faces did"
    return None


def misses(accepted: Mask) -> str | None:
    """`accepted` covers the sightings that seem to show one person, oldest first."""
    recent = accepted[-_RECENT:]
    if len(recent) >= _ENOUGH and (~recent).mean() >= _OFTEN:
        return f"{(~recent).sum()} of the last {len(recent)} visits were not accepted"
    return None


def surely(seen: Floats, profiles: Floats, levels: CosineLevels) -> Mask:
    """Whether each face surely shows the person whose profile is in the same row."""
    alike: Mask = np.einsum("ij,ij->i", seen, unit(profiles)) > levels.sure
    return alike


def confusions(profiles: Floats, people: Integers, levels: CosineLevels) -> list[tuple[int, int]]:
    """Those of `people` who are very like another person, each with that person."""
    others, cosines = closest_people(unit(profiles[0, people]), profiles[:1], people)
    alike = np.flatnonzero(cosines > levels.sure)
    return [(int(people[row]), int(others[row])) for row in alike]


def returning(vectors: Floats, levels: CosineLevels) -> list[Integers]:
    """Groups of two or more rows that seem to show one person, largest first."""
    alike = vectors @ vectors.T > levels.sure
    free, groups = np.ones(len(vectors), bool), []
    for leader in np.argsort(-alike.sum(1), kind="stable"):
        if free[leader] and len(group := np.flatnonzero(alike[leader] & free)) > 1:
            groups.append(group)
            free[group] = False
    return sorted(groups, key=len, reverse=True)
