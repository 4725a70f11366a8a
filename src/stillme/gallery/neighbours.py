"""The people whose faces an update of a large gallery needs: those near its sightings."""

from typing import NamedTuple

import numpy as np

from stillme.gallery.index import GalleryView
from stillme.matching.population import Population
from stillme.matching.protocol import NOBODY
from stillme.matching.vectors import ranks_within
from stillme.policies.anchored import Anchored
from stillme.policies.anchored.constants import MOST_EACH
from stillme.records import Integers
from stillme.store.sightings import Buffer

_NEAREST = 4  # vectors for each sighting: a person's templates and core, and the runner-up's


class Neighbours(NamedTuple):
    ids: Integers  # rising
    sampled: Integers  # the ids among them that are an even sample of everybody
    population: int


def neighbours(view: GalleryView, buffer: Buffer, seen_through: int) -> Neighbours | None:
    """None if the policy needs everybody.

    Only new sightings are searched for. The rest were stored with their nearest person.
    """
    if view.searcher is None or type(view.setup.policy) is not Anchored:
        return None
    fresh = buffer.ids > seen_through
    near = view.ids[view.searcher.nearest(view.search, buffer.vectors[fresh], _NEAREST)]
    # A clear claim was compared with nobody else, and is judged again when that person returns.
    claims = ~fresh & buffer.accepted & np.isin(buffer.claimed, near[:, 0])
    claims &= ranks_within(np.where(claims, buffer.claimed, NOBODY), buffer.times) < MOST_EACH
    rivals = view.ids[view.searcher.nearest(view.search, buffer.vectors[claims], _NEAREST)]
    sampled = view.ids[Population.of(len(view.ids)).sampled]
    ids = np.concatenate([near.ravel(), rivals.ravel(), buffer.nearest, buffer.claimed, sampled])
    return Neighbours(np.unique(ids[ids != NOBODY]), sampled, len(view.ids))
