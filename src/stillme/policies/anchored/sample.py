"""The faces that a survey looks at, and which of them show the same person."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillme.matching.grouping import group, repeats
from stillme.matching.protocol import NOBODY
from stillme.matching.site import Site
from stillme.matching.tails import Spread
from stillme.matching.vectors import evenly, group_means, lengths_of, ranks_within
from stillme.policies.anchored.situation import Situation
from stillme.records import Floats, Integers, Mask

_MOST_SIGHTINGS, _MOST_PEOPLE, _MOST_EACH = 1500, 120, 6
_MOST_VISITS = 60  # of one person to one source
_FALSE_LINKS = 0.1  # that a face may expect in the whole sample
_GRACE = 0.5  # widths; a face near the limit is not learned, but may still be the person's


@dataclass(frozen=True)
class Sample:
    """Some people's templates, then the newest distinct sightings of each source."""

    vectors: Floats
    person: Integers  # NOBODY for a sighting
    sources: NDArray[np.str_]
    age: Integers  # how many of its source's sightings are newer

    @classmethod
    def draw(cls, now: Situation) -> "Sample":
        held, seen = now.snapshot.holdings, now.snapshot.sightings
        faces = np.flatnonzero(
            held.in_use & np.isin(held.person, evenly(held.people, _MOST_PEOPLE))
        )
        # A face on probation may be wrong, and would teach the lens to confuse two people.
        faces = faces[held.vouched[faces] | ~np.isin(held.times[faces], seen.times)]
        faces = faces[ranks_within(held.person[faces], held.times[faces]) < _MOST_EACH]
        age = ranks_within(np.unique(seen.sources, return_inverse=True)[1], seen.times)
        rows = np.argsort(age, kind="stable")[:_MOST_SIGHTINGS]
        vectors = seen.vectors[rows]
        rows = rows[~repeats(vectors @ vectors.T, now.same_frame)]
        return cls(
            np.vstack([held.vectors[faces], seen.vectors[rows]]),
            np.concatenate([held.person[faces], np.full(len(rows), NOBODY)]),
            np.concatenate([np.full(len(faces), ""), seen.sources[rows]]),
            np.concatenate([np.full(len(faces), -1), age[rows]]),
        )

    @property
    def sighted(self) -> Mask:
        sighted: Mask = self.person == NOBODY
        return sighted

    def seen_by(self, site: Site, sightings: Mask) -> Floats:
        return site.see(self.vectors[sightings], self.sources[sightings])

    def identified(self, site: Site, tolerance: float) -> tuple["Sample", Integers]:
        """The faces that are not in doubt, and a number for whoever each of them shows.

        It errs towards splitting a person, which harms the lens far less than joining two.
        """
        owners, spread = self.person[~self.sighted], site.spread
        held = len(owners)
        seen = np.vstack([site.see(self.vectors[:held]), self.seen_by(site, self.sighted)])
        cosines = seen @ seen.T
        cosines[:held, :held] = np.where(owners[:, None] == owners, 2, -1e6)  # known for certain
        labels = group(cosines, spread.score_at(min(_FALSE_LINKS / len(seen), 1e-3)))

        # Where people usually match their own faces far better than this, it may be a look-alike.
        own = labels[held:, None] == labels[:held]
        score = (cosines[held:, :held] * own).sum(1) / np.maximum(own.sum(1), 1)
        least = site.likenesses(self.sources[held:]) - tolerance - _GRACE
        sure = np.ones(len(labels), bool)
        sure[held:] = ~own.any(1) | ~(score < spread.centre + least * spread.width)
        sure[held:] &= own.any(1) | ~_of_regulars(seen[:held], owners, seen[held:], spread)
        # However often somebody comes, they are one person's worth of evidence.
        sources = np.unique(self.sources, return_inverse=True)[1]
        sure &= ranks_within(sources * len(labels) + labels, -1.0 * self.age) < _MOST_VISITS
        kept = Sample(self.vectors[sure], self.person[sure], self.sources[sure], self.age[sure])
        return kept, np.unique(labels[sure], return_inverse=True)[1]


def _of_regulars(templates: Floats, owners: Integers, seen: Floats, spread: Spread) -> Mask:
    """Sightings that are at all like a member who makes a great many of them.

    Through a poor camera these fall into many groups, which would pass for a crowd; the lens
    would then dim what they share, and that is the member's own face.
    """
    _, owners = np.unique(owners, return_inverse=True)
    count, rows = int(owners.max(initial=0)) + 1, np.arange(len(seen))
    means = group_means(templates, owners, count)
    for _ in range(2):
        scores = (seen @ means.T - spread.centre) / lengths_of(means) + spread.centre
        nearest = scores.argmax(1)
        close = scores[rows, nearest] > spread.score_at(0.02)
        regular = np.bincount(nearest[close], minlength=count) > _MOST_VISITS + 0.04 * len(seen)
        means[regular] = group_means(seen[close], nearest[close], count)[regular]
    theirs: Mask = close & regular[nearest]
    return theirs
