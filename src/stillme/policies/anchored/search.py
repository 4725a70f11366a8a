"""Which sightings are worth a close look: the new ones, and earlier ones of the same people."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stillme.matching.cosine import means_of
from stillme.matching.protocol import NOBODY
from stillme.matching.site import Site
from stillme.matching.tails import deviations
from stillme.matching.vectors import ranks_within
from stillme.policies.protocol import Snapshot
from stillme.records import Floats, Integers, Mask

_CELLS = 2**21  # of a matrix of scores held at once
_PLAUSIBLE = 2.0  # widths
_CLEAR_EACH, _UNCLEAR_EACH, _UNCLEAR_IN_ALL = 60, 60, 1500


class Ranking(NamedTuple):
    person: Integers
    best: Floats
    second: Floats

    def best_except(self, people: Integers) -> Floats:
        return np.where(people == self.person, self.second, self.best)


@dataclass(frozen=True)
class Shortlist:
    """Rows of the buffer, by nearest person and then by age."""

    rows: Integers
    nearest: Ranking  # among everybody
    clear: Mask  # so alike that hardly any stranger would be, to anybody


def rank(site: Site, seen: Floats, means: Floats) -> Ranking:
    """The best and the second best score of each row, a few people at a time."""
    rows, person = np.arange(len(seen)), np.zeros(len(seen), np.int64)
    best, second = np.full((2, len(seen)), -np.inf, np.float32)
    stride, queries = max(_CELLS // max(len(seen), 1), 1), site.lens.apply(seen)
    for start in range(0, len(means) if len(seen) else 0, stride):
        scores = site.scale(some := means[start : start + stride]).apply(queries @ some.T)
        leaders = scores.argmax(1)
        top = scores[rows, leaders]
        scores[rows, leaders] = -np.inf
        second = np.maximum(np.maximum(second, scores.max(1)), np.minimum(best, top))
        person, best = np.where(top > best, start + leaders, person), np.maximum(best, top)
    return Ranking(person, best, second)


def shortlist(snapshot: Snapshot, site: Site) -> Shortlist:
    """Only new sightings and those that make the list are compared with everybody."""
    held, sightings = snapshot.holdings, snapshot.sightings
    pooled, fresh = means_of(held, held.in_use), sightings.fresh
    seen = site.see(sightings.vectors, sightings.sources)
    centre, width = site.spreads(sightings.sources)
    clear_score = centre + width * deviations(0.01 / held.people)
    found = Ranking(np.zeros(len(seen), np.int64), *np.zeros((2, len(seen)), np.float32))

    def compare(rows: Integers | Mask, means: Floats) -> None:
        found.person[rows], found.best[rows], found.second[rows] = rank(site, seen[rows], means)

    compare(fresh, pooled)
    visitors = np.unique(found.person[fresh & (found.best > centre + _PLAUSIBLE * width)])
    rows = np.flatnonzero(fresh)[:0]
    if len(visitors):
        compare(~fresh, pooled[visitors])
        found.person[~fresh] = visitors[found.person[~fresh]]
        clear, score = found.best > clear_score, (found.best - centre) / width
        newest = ranks_within(np.where(clear, found.person, NOBODY), sightings.times)
        closest = ranks_within(np.where(clear, NOBODY, found.person), score)
        unclear = np.flatnonzero(~clear & (closest < _UNCLEAR_EACH))
        unclear = unclear[np.argsort(-score[unclear], kind="stable")[:_UNCLEAR_IN_ALL]]
        rows = np.union1d(np.flatnonzero(clear & (newest < _CLEAR_EACH)), unclear)
        if len(visitors) < held.people:
            compare(rows[~fresh[rows]], pooled)
    rows = rows[np.lexsort((sightings.times[rows], found.person[rows]))]
    nearest = Ranking(found.person[rows], found.best[rows], found.second[rows])
    return Shortlist(rows, nearest, nearest.best > clear_score[rows])
