"""Which faces and sightings go with forgotten people, and which are other members' and stay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillme.gallery.edits import each_person
from stillme.matching import traces
from stillme.matching.levels import CosineLevels
from stillme.matching.protocol import NOBODY, Holdings
from stillme.store import Transaction, faces, people, sightings
from stillme.store.schema import Standing


class Traces(NamedTuple):
    own: dict[int, Holdings]  # of those who have faces
    copies: list[int]  # their faces under other names
    sightings: list[int]
    doubles: list[int]  # members who seem to be the same person, the most alike first
    losers: list[int]  # other members who lose a template or a face in reserve


def find(tx: Transaction, ids: Sequence[int], levels: CosineLevels) -> Traces:
    own = dict(each_person(tx, ids))
    members, held = faces.holdings(tx, [p for p in people.all_ids(tx) if p not in own])
    doubles = members[traces.doubles(held, own.values(), levels)].tolist() if len(members) else []
    copies = _copies(tx, own, {*ids, *doubles}, levels)
    losers = sorted(set(copies.people[copies.standings >= Standing.RESERVE].tolist()))

    buffer = sightings.buffer(tx, whole=True)
    named = [sighting for person in ids for sighting in faces.own_sightings(tx, person)]
    doomed = np.isin(buffer.ids, named + sightings.linked_to(tx, ids))
    for person, theirs in own.items():
        seen = buffer.vectors[buffer.accepted & (buffer.subjects == person)]
        doomed |= levels.resembling(buffer.vectors, theirs.vectors, seen)
    owners = np.where(buffer.subjects == NOBODY, buffer.held, buffer.subjects)
    for member, theirs in each_person(tx, set(owners[doomed].tolist()) - {NOBODY, *ids}):
        rows = np.flatnonzero(doomed & (owners == member))
        left = theirs.vectors[~np.isin(theirs.ids, copies.ids)]
        more_theirs = traces.more_like_member(buffer.vectors[rows], left, own.values(), levels)
        doomed[rows] = False if member in doubles else ~more_theirs
    damaged = sightings.ids_but(tx, buffer.ids)  # they may show anybody
    return Traces(own, copies.ids.tolist(), buffer.ids[doomed].tolist() + damaged, doubles, losers)


def _copies(
    tx: Transaction, own: dict[int, Holdings], spared: set[int], levels: CosineLevels
) -> faces.Vectors:
    """Their faces that were once learned, or rejected, under names other than those `spared`."""
    others = faces.not_enrolled(tx)
    erased, in_use = own.values(), others.standings >= Standing.RESERVE
    doomed = traces.possible_copies(others.vectors, in_use, erased, levels)
    doomed &= ~np.isin(others.people, list(spared))
    for member, theirs in each_person(tx, set(others.people[doomed].tolist())):
        rows = np.flatnonzero(doomed & (others.people == member))
        enrolled = theirs.vectors[theirs.enrolled]
        doomed[rows] = traces.nearer_to(others.vectors[rows], erased, enrolled)
    return faces.Vectors._make(column[doomed] for column in others)
