"""The doubtful sightings from which an operator's look would teach the most."""

import numpy as np

from stillme.matching.protocol import NOBODY
from stillme.matching.tails import deviations
from stillme.matching.vectors import ranks_within
from stillme.policies.anchored.attribution import Attribution
from stillme.policies.anchored.people import People
from stillme.policies.anchored.situation import Situation
from stillme.policies.protocol import Hold
from stillme.records import Mask

_MOST_EACH, _MOST = 2, 20  # in one update
_BY_CHANCE = 0.02  # of strangers' sightings come close enough to be held


def doubtful(now: Situation, people: People, found: Attribution, credible: Mask) -> list[Hold]:
    """One sighting stands for its group.

    Usefulness, from 0 to 1, grows with the group's size, with how likely it is to be the person,
    and with how little they have learned so far.
    """
    snapshot, sightings, faces = now.snapshot, now.snapshot.sightings, people.faces
    claimed = sightings.claimed[found.rows] != NOBODY
    near = np.where(claimed, *(deviations(_BY_CHANCE / n) for n in (1, snapshot.holdings.people)))
    strayed = found.joined & ~credible
    open_ = found.permitted & (found.score > near) & ~credible

    sizes = np.bincount(found.group)[found.group]
    learned = np.bincount(faces.person[~faces.enrolled], minlength=faces.people)[found.person]
    likely = 1 - np.exp(np.minimum(near - found.score, 0) - 0.5)
    usefulness = likely * sizes / (sizes + 1) * (1 + 1 / (1 + learned)) / 2
    # A group is offered when it is first seen, and again only if a better face joins it.
    open_ &= ranks_within(np.where(open_, found.group, NOBODY), usefulness) == 0
    open_ &= sightings.fresh[found.rows]
    open_ &= ranks_within(np.where(open_, found.person, NOBODY), usefulness) < _MOST_EACH

    def reason(i: int) -> str:
        if strayed[i]:
            return "it matches, but is unusually far from the enrolled faces"
        if found.lead[i] <= now.recipe.margin and found.score[i] > found.bar[i]:
            return "it is almost as like somebody else"
        return "a near miss" + (f", seen {sizes[i]} times" if sizes[i] > 1 else "")

    best = np.flatnonzero(open_)[np.argsort(-usefulness[open_], kind="stable")[:_MOST]]
    owners = people.numbers[found.person]
    return [Hold(int(found.rows[i]), int(owners[i]), reason(i), float(usefulness[i])) for i in best]
