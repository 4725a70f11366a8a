"""From the store's rows to the arrays that a policy sees."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace

import numpy as np
from numpy.typing import NDArray

from stillme import calibration
from stillme.gallery.neighbours import Neighbours
from stillme.gallery.setup import Setup
from stillme.matching.levels import CosineLevels
from stillme.matching.population import Population
from stillme.matching.profiles import rows_of
from stillme.matching.protocol import NOBODY, Columns, Holdings
from stillme.matching.tails import SAMPLED_PEOPLE
from stillme.matching.vectors import group_starts
from stillme.policies.protocol import Sightings, Snapshot
from stillme.records import Floats, Integers, Mask
from stillme.store import Transaction, faces, people, sightings, states
from stillme.store.schema import Standing
from stillme.store.sightings import Buffer
from stillme.vision import grey_face


def take(tx: Transaction, setup: Setup, buffer: Buffer, only: Neighbours | None = None) -> Snapshot:
    """Its pictures can be read for as long as `tx` is open."""
    ids, holdings = faces.holdings(tx, people.all_ids(tx) if only is None else only.ids.tolist())
    claimed = rows_of(ids, buffer.claimed)
    # Nobody could check a face without its picture, so such a sighting is only evidence.
    learnable = buffer.learnable & ~buffer.withheld
    seen = Sightings(
        **{column.name: getattr(buffer, column.name) for column in fields(Columns)},
        sources=buffer.sources,
        coherence=buffer.coherence,
        claimed=claimed,
        fresh=buffer.ids > tx.header.seen_through,
        learnable=learnable & ((claimed == NOBODY) == (buffer.claimed == NOBODY)),
    )

    def sighting_crop(row: int) -> bytes | None:
        found = sightings.as_faces(tx, [int(buffer.ids[row])], "learned")
        return next((face.crop for face in found.values()), None)

    return Snapshot(
        person_ids=ids,
        holdings=holdings,
        sightings=seen,
        scorer=setup.scorer,
        max_templates=setup.settings.max_templates,
        false_accept_rate=setup.settings.false_accept_rate,
        calibration=setup.calibration(states.load(tx, "calibration")),
        threshold=setup.settings.threshold,
        excluded=frozenset(_excluded_pairs(tx, setup, ids, holdings, buffer)),
        face_picture=_in_grey(lambda row: faces.crop(tx, int(holdings.ids[row]))),
        sighting_picture=_in_grey(sighting_crop),
        part_of=only and Population(only.population, np.flatnonzero(np.isin(ids, only.sampled))),
    )


def levels_in(tx: Transaction, setup: Setup) -> CosineLevels:
    if setup.table is not None:
        return CosineLevels(setup.table)
    _, held = faces.holdings(tx, people.all_ids(tx, SAMPLED_PEOPLE))
    return CosineLevels.of(None, held.vectors[group_starts(held.person)])


def rebuild_state(tx: Transaction, setup: Setup) -> None:
    snapshot = take(tx, setup, sightings.buffer(tx))
    states.replace_all(tx, "state", setup.policy.rebuild(snapshot) if snapshot.people else {})


def rebuild_without(tx: Transaction, setup: Setup, erased: Floats) -> None:
    """Take erased people's mean faces out of the calibration, and keep the rest of it."""
    snapshot, arrays = take(tx, setup, sightings.buffer(tx)), {}
    if snapshot.people and snapshot.calibration.through:
        rest = replace(calibration.without(snapshot.calibration, erased), through=NOBODY)
        rate = snapshot.false_accept_rate
        arrays = dict(
            calibration.calibrate(rest, snapshot.holdings, snapshot.sightings, rate).as_arrays()
        )
    states.replace_all(tx, "calibration", arrays)
    rebuild_state(tx, setup)


def _in_grey(crop: Callable[[int], bytes | None]) -> Callable[[int], NDArray[np.uint8] | None]:
    return lambda row: None if (stored := crop(row)) is None else grey_face(stored)


def excluded_for(
    person: int, theirs: Holdings, vectors: Floats, exclusions: faces.Vectors, levels: CosineLevels
) -> Mask:
    rejected, undone = (
        exclusions.vectors[(exclusions.people == person) & (exclusions.standings == standing)]
        for standing in (Standing.REJECTED, Standing.UNDONE)
    )
    return levels.excluded(vectors, theirs.vectors[theirs.supervised], rejected, undone)


def _excluded_pairs(
    tx: Transaction, setup: Setup, ids: Integers, holdings: Holdings, buffer: Buffer
) -> Iterator[tuple[int, int]]:
    if not len((exclusions := faces.exclusions(tx)).ids):
        return
    levels, owners = levels_in(tx, setup), rows_of(ids, exclusions.people)
    for person in set(owners.tolist()) - {NOBODY}:
        theirs = holdings.take(slice(*np.searchsorted(holdings.person, [person, person + 1])))
        mask = excluded_for(int(ids[person]), theirs, buffer.vectors, exclusions, levels)
        yield from ((row, person) for row in np.flatnonzero(mask).tolist())
