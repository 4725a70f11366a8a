"""Which faces and sightings go with forgotten people, and which are other members' and stay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillme.gallery.edits import each_person
from stillme.matching.levels import CosineLevels, nearest_cosine
from stillme.matching.protocol import NOBODY, Holdings
from stillme.records import Floats, Mask
from stillme.store import Transaction, faces, people, sightings
from stillme.store.schema import Standing

_FALSE_DOUBLES = 0.05  # the chance that any member is taken for a double by mere resemblance


class Traces(NamedTuple):
    own: dict[int, Holdings]  # of those who have faces
    copies: list[int]  # their faces under other names
    sightings: list[int]
    doubles: list[int]  # members who seem to be the same person, the most alike first
    losers: list[int]  # other members who lose a template or a face in reserve


def find(tx: Transaction, ids: Sequence[int], levels: CosineLevels) -> Traces:
    own = dict(each_person(tx, ids))
    doubles = _doubles(tx, own, levels)
    copies = _copies(tx, own, {*ids, *doubles}, levels)
    losers = sorted(set(copies.people[copies.standings >= Standing.RESERVE].tolist()))

    buffer = sightings.buffer(tx, whole=True)
    named = [sighting for person in ids for sighting in faces.own_sightings(tx, person)]
    named += sightings.linked_to(tx, ids)
    doomed, to_forgotten = np.isin(buffer.ids, named), np.full(len(buffer), -1.0)
    for person, theirs in own.items():
        seen = buffer.vectors[buffer.accepted & (buffer.subjects == person)]
        doomed |= levels.resembling(buffer.vectors, theirs.vectors, seen)
        to_forgotten = np.maximum(to_forgotten, _likeness(buffer.vectors, theirs.vectors, levels))
    owners = np.where(buffer.subjects == NOBODY, buffer.held, buffer.subjects)
    for member, theirs in each_person(tx, set(owners[doomed].tolist()) - {NOBODY, *ids}):
        rows = np.flatnonzero(doomed & (owners == member))
        left = theirs.vectors[~np.isin(theirs.ids, copies.ids)]
        more_theirs = _likeness(buffer.vectors[rows], left, levels) > to_forgotten[rows]
        doomed[rows] = False if member in doubles else ~more_theirs
    damaged = sightings.ids_but(tx, buffer.ids)  # they may show anybody
    return Traces(own, copies.ids.tolist(), buffer.ids[doomed].tolist() + damaged, doubles, losers)


def _likeness(probes: Floats, known: Floats, levels: CosineLevels) -> Floats:
    likeness: Floats = np.maximum(nearest_cosine(probes, known), levels.to_mean(probes, known))
    return likeness


def _doubles(tx: Transaction, own: dict[int, Holdings], levels: CosineLevels) -> list[int]:
    """Confirmed faces, and what leans on them, do not count: they may be an operator's slip."""
    members, held = faces.holdings(tx, [p for p in people.all_ids(tx) if p not in own])
    if not len(members):
        return []

    def mean_of(cosines: Floats, rows: Mask) -> Floats:
        sums = np.bincount(held.person[rows], cosines[rows], len(members))
        means: Floats = sums / np.bincount(held.person[rows], minlength=len(members)).clip(1)
        return means

    alike, unaided = np.full(len(members), -1.0), ~held.confirmed & (held.leans_on == NOBODY)
    for theirs in own.values():
        cosines = levels.to_mean(held.vectors, theirs.vectors[theirs.enrolled])
        alike = np.max([alike, mean_of(cosines, held.enrolled), mean_of(cosines, unaided)], axis=0)
    least = max(levels.close, levels.table.score_at(_FALSE_DOUBLES / len(members)))
    order = np.argsort(-alike)
    return [int(member) for member in members[order[alike[order] > least]]]


def _copies(
    tx: Transaction, own: dict[int, Holdings], spared: set[int], levels: CosineLevels
) -> faces.Vectors:
    """Their faces that were once learned, or rejected, under names other than those `spared`."""
    others = faces.not_enrolled(tx)
    to_forgotten = np.full(len(others.ids), -1.0)
    for theirs in own.values():
        to_forgotten = np.maximum(to_forgotten, nearest_cosine(others.vectors, theirs.vectors))
    # A face in use by somebody else must look more than loosely like the forgotten person.
    least = np.where(others.standings >= Standing.RESERVE, levels.close, levels.loose)
    doomed = (to_forgotten > least) & ~np.isin(others.people, list(spared))
    for member, theirs in each_person(tx, set(others.people[doomed].tolist())):
        rows = np.flatnonzero(doomed & (others.people == member))
        to_member = nearest_cosine(others.vectors[rows], theirs.vectors[theirs.enrolled])
        doomed[rows] = to_forgotten[rows] > to_member
    return faces.Vectors._make(column[doomed] for column in others)
