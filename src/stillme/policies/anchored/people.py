"""What is settled about the people whom the shortlisted sightings may show."""

from dataclasses import dataclass

import numpy as np

from stillme.matching.anchored import anchors
from stillme.matching.cosine import means_of
from stillme.matching.protocol import Holdings
from stillme.matching.vectors import group_means
from stillme.policies.anchored.search import Shortlist
from stillme.policies.anchored.situation import Situation
from stillme.records import Floats, Integers

_HEAVIEST_ANCHOR = 6  # faces


@dataclass(frozen=True)
class People:
    """They are numbered afresh, from 0."""

    numbers: Integers  # in the snapshot
    faces: Holdings
    rows: Integers  # of `faces`, in the snapshot
    anchors: Floats
    sums: Floats  # of the anchor and the learned faces that are past probation
    weights: Floats

    @classmethod
    def of(cls, now: Situation, listed: Shortlist) -> "People":
        numbers = np.unique(listed.nearest.person)
        faces, rows = now.snapshot.holdings.of(numbers)
        # While its sighting is on the list, a learned face has to earn its place each time.
        on_probation = np.isin(faces.times, now.snapshot.sightings.times[listed.rows])
        settled = ~faces.vouched & ~(on_probation & now.recipe.probation)
        vouched, learned = (
            np.bincount(faces.person[kind], minlength=len(numbers)).astype(np.float32)[:, None]
            for kind in (faces.vouched, settled)
        )
        anchored, vouched = anchors(faces), np.minimum(vouched, _HEAVIEST_ANCHOR)
        sums = vouched * anchored + learned * means_of(faces, settled)
        return cls(numbers, faces, rows, anchored, sums, (vouched + learned)[:, 0])

    def means_with(self, vectors: Floats, person: Integers) -> Floats:
        """Everybody's mean face, with these sightings counted in."""
        counts = np.bincount(person, minlength=len(self.numbers)).astype(np.float32)
        added = group_means(vectors, person, len(counts)) * counts[:, None]
        means: Floats = (self.sums + added) / np.maximum(self.weights + counts, 1)[:, None]
        return means
