"""The sightings that a calibration measures, and whom each of them shows."""

from dataclasses import dataclass

import numpy as np

from stillme.calibration.constants import (
    MOST_EACH,
    MOST_SIGHTINGS,
    POSSIBLY_MEMBER,
    VISITS_EACH,
)
from stillme.matching.constants import CLEAR_RATE, SAME_IDENTITY, SAME_VISITOR
from stillme.matching.grouping import group, one_per_visit
from stillme.matching.population import Population
from stillme.matching.protocol import NOBODY, Sightings
from stillme.matching.ranking import rank
from stillme.matching.space import Space
from stillme.matching.tails import deviations
from stillme.matching.vectors import group_means, ranks_within
from stillme.records import Floats, Integers, Mask

_MOST_VALUES = 2**24  # in all of the sample's vectors


@dataclass(frozen=True)
class Sample:
    population: Population
    visits: Sightings
    nearest: Integers  # person
    score: Floats  # against them, in widths
    possibly: Mask  # shows that person
    clearly: Mask
    stranger: Mask  # unlike every member, and every visit that may be a member's
    cluster: Integers  # of visits so alike that they surely show one face
    identity: Integers  # the person whom it possibly shows, or else the visitor whom it resembles
    size: Integers  # of its identity

    @classmethod
    def draw(
        cls, space: Space, pooled: Floats, seen: Sightings, centre: float, population: Population
    ) -> Sample:
        """The newest visits, shared fairly between sources and between members."""
        source = np.unique(seen.sources, return_inverse=True)[1]
        age = ranks_within(source, seen.times)
        rows = np.argsort(age, kind="stable")[: 4 * MOST_SIGHTINGS]
        seen, source, people = seen.take(rows), source[rows], population.size
        nearest, best, _ = rank(space, space.seen(seen), seen.sources, space.references(pooled))
        possibly = best > deviations(POSSIBLY_MEMBER / people)
        turn = ranks_within(np.where(possibly, source * people + nearest, NOBODY), seen.times)
        most = min(MOST_SIGHTINGS, _MOST_VALUES // pooled.shape[1])
        rows = np.flatnonzero(~possibly | (turn < MOST_EACH))[:most]
        rows = rows[one_per_visit(seen.take(rows), centre)]

        visits, spread = seen.take(rows), space.spread("")
        whitened = space.whiten(visits.vectors)
        levels = (spread.centre + each * spread.width for each in (SAME_IDENTITY, SAME_VISITOR))
        cluster, visitor = group(whitened, *levels)
        identity = np.where(possibly[rows], nearest[rows], people + visitor)
        clearly = best[rows] > deviations(CLEAR_RATE / people)
        _, which, sizes = np.unique(identity, return_inverse=True, return_counts=True)
        return cls(
            population,
            visits,
            nearest[rows],
            best[rows],
            possibly[rows],
            clearly,
            ~np.isin(visitor, visitor[possibly[rows]]),
            cluster,
            identity,
            sizes[which],
        )

    def means(self, pooled: Floats) -> Floats:
        """People's mean faces as they will be once these visits are learned."""
        person = np.append(np.arange(len(pooled)), self.nearest[self.clearly])
        return group_means(
            np.vstack([pooled, self.visits.vectors[self.clearly]]), person, len(pooled)
        )

    def count(self, rows: Mask) -> float:
        """Visits, with no identity counted more than a few times."""
        return float(np.minimum(1, VISITS_EACH / self.size[rows]).sum())
