"""The sightings that an update examines: the new ones, and earlier ones of the same people."""

import numpy as np

from stillme.matching.constants import CLEAR_RATE, HANDICAP, PLAUSIBLE
from stillme.matching.cosine import means_of
from stillme.matching.protocol import NOBODY
from stillme.matching.ranking import Ranking, rank
from stillme.matching.space import Space
from stillme.matching.tails import deviations
from stillme.matching.vectors import ranks_within
from stillme.policies.anchored.constants import MOST_EACH
from stillme.policies.protocol import Snapshot
from stillme.records import Integers


def clear_score(people: int) -> float:
    """In widths: the score that `CLEAR_RATE` of strangers reach against anybody."""
    return deviations(CLEAR_RATE / people)


def shortlist(snapshot: Snapshot, space: Space) -> tuple[Integers, Ranking]:
    """Rows of the buffer by nearest person, and their ranking among everybody."""
    faces, seen = snapshot.holdings, snapshot.sightings
    everybody = space.references(means_of(faces, faces.in_use))
    confirmed, owner = (
        space.references(faces.vectors[faces.confirmed]),
        faces.person[faces.confirmed],
    )
    probes = space.seen(seen)

    def ranked(rows: Integers, people: Integers | None = None) -> Ranking:
        """By people's templates, or by a confirmed face where that matches better."""
        some, sources = probes.take(rows), seen.sources[rows]
        found = rank(space, some, sources, everybody if people is None else everybody.take(people))
        person = found.person if people is None else people[found.person]
        if not len(owner):
            return found._replace(person=person)
        face, direct, _ = rank(space, some, sources, confirmed)
        better = direct - HANDICAP > found.best
        return Ranking(
            np.where(better, owner[face], person),
            np.where(better, direct - HANDICAP, found.best),
            np.where(better & (owner[face] != person), found.best, found.second),
        )

    new = ranked(np.flatnonzero(seen.fresh))
    visitors = np.unique(new.person[new.best > PLAUSIBLE])
    if not len(visitors):
        return visitors, Ranking._make(column[:0] for column in new)

    nearest, best, _ = ranked(np.arange(len(seen)), visitors)
    clear = best > clear_score(snapshot.population.size)
    newest = ranks_within(np.where(clear, nearest, NOBODY), seen.times)
    closest = ranks_within(np.where(clear, NOBODY, nearest), best)
    listed = np.where(clear, newest, closest) < MOST_EACH
    rows = np.flatnonzero(listed | np.isin(seen.ids, faces.sighting))
    found = ranked(rows)
    order = np.lexsort((seen.times[rows], found.person))
    order = order[np.isin(found.person[order], visitors)]
    return rows[order], Ranking._make(column[order] for column in found)
