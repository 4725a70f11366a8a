"""Choosing the doubtful sightings that are most useful for an operator to review."""

import numpy as np

from stillme.matching.constants import CLEAR_RATE
from stillme.matching.protocol import NOBODY
from stillme.matching.tails import deviations
from stillme.matching.vectors import ranks_within
from stillme.policies.anchored.attribution import Attribution
from stillme.policies.anchored.constants import MOST_HELD, MOST_HELD_EACH
from stillme.policies.protocol import Hold


def doubtful(found: Attribution, people: int) -> list[Hold]:
    """One sighting stands for its group.

    Usefulness, from 0 to 1, grows with the group's size, with how likely it is to be the person,
    and with how little they have learned so far.
    """
    faces, claimed = found.faces, found.visits.claimed != NOBODY
    near = np.where(claimed, *(deviations(2 * CLEAR_RATE / n) for n in (1, people)))
    waiting = found.permitted & (found.score > near) & ~found.joined & (found.leans_on == NOBODY)

    sizes = found.sizes[found.group]
    learned = np.bincount(faces.person[~faces.enrolled], minlength=faces.people)[found.person]
    likely = 1 - np.exp(np.minimum(near - found.score, 0) - 0.5)
    usefulness = likely * sizes / (sizes + 1) * (1 + 1 / (1 + learned)) / 2
    # A group is offered when it is first seen, and again only if a better face joins it.
    waiting &= ranks_within(np.where(waiting, found.group, NOBODY), usefulness) == 0
    waiting &= found.visits.fresh
    waiting &= ranks_within(np.where(waiting, found.person, NOBODY), usefulness) < MOST_HELD_EACH

    def reason(i: int) -> str:
        if found.look_alike[i]:
            return "it may be a look-alike: this person's own visits match far better"
        if found.lead[i] <= found.margin and found.score[i] > found.bound[i]:
            return "it is almost as like somebody else"
        return "a near miss" + (f", seen {sizes[i]} times" if sizes[i] > 1 else "")

    best = np.flatnonzero(waiting)[np.argsort(-usefulness[waiting], kind="stable")[:MOST_HELD]]
    owners = found.people[found.person]
    return [Hold(int(found.rows[i]), int(owners[i]), reason(i), float(usefulness[i])) for i in best]
