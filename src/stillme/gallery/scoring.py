"""Scoring vectors against a view: against everybody, or in a large gallery the leaders alone."""

from typing import NamedTuple

import numpy as np

from stillme.gallery.index import GalleryView
from stillme.matching.decisions import CANDIDATES
from stillme.matching.profiles import rows_of
from stillme.matching.protocol import NOBODY, Legibility
from stillme.matching.rejections import veto_rejected
from stillme.records import Floats, Integers


class Scores(NamedTuple):
    people: Integers  # rising rows of the view, one for each column
    values: Floats
    before_vetoes: Floats

    def of_probe(self, row: int) -> Scores:
        return Scores(self.people, self.values[row], self.before_vetoes[row])

    def column(self, person: int) -> int:
        return int(self.people.searchsorted(person))


def among(
    view: GalleryView, people: Integers, vectors: Floats, source: str, legibility: Legibility | None
) -> Scores:
    """`people` must be everybody, unless the view has a `searcher`."""
    if view.searcher is None:
        return _vetoed(view, vectors, people, view.matcher.scores(vectors, source, legibility))
    return _vetoed(view, vectors, people, view.searcher.scores(vectors, source, legibility, people))


def leaders(
    view: GalleryView, claimed: int, vectors: Floats, source: str, legibility: Legibility | None
) -> Scores:
    """At least each vector's candidates, and the claimed person if there is one."""
    if view.searcher is None:
        return among(view, view.everybody, vectors, source, legibility)
    also = np.array([] if claimed == NOBODY else [claimed], np.int64)
    count = CANDIDATES
    while True:
        found = view.searcher.leaders(view.search, vectors, source, legibility, count, also)
        scores = _vetoed(view, vectors, *found)
        # A leader who is vetoed makes room for the next.
        needed = CANDIDATES + int((scores.values < scores.before_vetoes).sum(1).max())
        if needed <= count:
            return scores
        count = needed


def of_clear_claim(
    view: GalleryView,
    claimed: int,
    vectors: Floats,
    source: str,
    legibility: Legibility,
    threshold: float,
) -> Scores | None:
    """In a large gallery, the claimed person's score alone, if it would pass despite any rival."""
    if view.searcher is None:
        return None
    scores = among(view, np.array([claimed]), vectors, source, legibility)
    lowest = scores.values - view.searcher.largest_discount(source, legibility)
    return scores if lowest.item() > threshold else None


def _vetoed(view: GalleryView, vectors: Floats, people: Integers, plain: Floats) -> Scores:
    if view.rejected is None:
        return Scores(people, plain, plain)
    scores, columns = plain.copy(), rows_of(people, view.table.rows(view.rejected.people))
    for column in np.unique(columns[columns != NOBODY]).tolist():
        rejected = view.rejected.vectors[columns == column]
        veto_rejected(scores[:, column], vectors, view.profiles[:, people[column]], rejected)
    return Scores(people, scores, plain)
