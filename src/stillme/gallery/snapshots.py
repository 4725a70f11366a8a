"""From the store's rows to the arrays that a policy sees."""

from collections.abc import Callable, Iterator
from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from stillme.gallery.setup import Setup
from stillme.matching.likeness import SAMPLED_PEOPLE, Likeness
from stillme.matching.profiles import rows_of
from stillme.matching.protocol import NOBODY, Columns, Holdings
from stillme.matching.vectors import group_starts
from stillme.policies.bars import barred
from stillme.policies.protocol import Sightings, Snapshot
from stillme.records import Floats, Integers, Mask
from stillme.store import Transaction, faces, people, sightings, states
from stillme.store.schema import Standing
from stillme.store.sightings import Buffer
from stillme.vision import grey_face


def take(tx: Transaction, setup: Setup, buffer: Buffer) -> Snapshot:
    """Its pictures can be read for as long as `tx` is open."""
    ids, holdings = faces.holdings(tx, people.all_ids(tx))
    claimed = rows_of(ids, buffer.claimed)
    seen = Sightings(
        **{column.name: getattr(buffer, column.name) for column in fields(Columns)},
        sources=buffer.sources,
        claimed=claimed,
        fresh=buffer.ids > tx.header.seen_through,
        learnable=buffer.learnable & ((claimed == NOBODY) == (buffer.claimed == NOBODY)),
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
        table=setup.table,
        threshold=setup.settings.threshold,
        barred=frozenset(_barred_pairs(tx, setup, ids, holdings, buffer)),
        held_picture=_in_grey(lambda row: faces.crop(tx, int(holdings.ids[row]))),
        sighting_picture=_in_grey(sighting_crop),
    )


def likeness_in(tx: Transaction, setup: Setup) -> Likeness:
    if setup.table is not None:
        return Likeness(setup.table)
    _, held = faces.holdings(tx, people.all_ids(tx, SAMPLED_PEOPLE))
    return Likeness.of(None, held.vectors[group_starts(held.person)])


def rebuild_state(tx: Transaction, setup: Setup) -> None:
    snapshot = take(tx, setup, sightings.buffer(tx))
    states.replace_all(tx, setup.policy.rebuild(snapshot) if len(snapshot.person_ids) else {})


def _in_grey(crop: Callable[[int], bytes | None]) -> Callable[[int], NDArray[np.uint8] | None]:
    return lambda row: None if (stored := crop(row)) is None else grey_face(stored)


def barred_for(
    person: int, held: Holdings, vectors: Floats, bars: faces.Vectors, likeness: Likeness
) -> Mask:
    rejected, undone = (
        bars.vectors[(bars.people == person) & (bars.standings == standing)]
        for standing in (Standing.REJECTED, Standing.UNDONE)
    )
    return barred(vectors, held.vectors[held.vouched], rejected, undone, likeness)


def _barred_pairs(
    tx: Transaction, setup: Setup, ids: Integers, holdings: Holdings, buffer: Buffer
) -> Iterator[tuple[int, int]]:
    if not len((bars := faces.bars(tx)).ids):
        return
    likeness, owners = likeness_in(tx, setup), rows_of(ids, bars.people)
    for person in set(owners.tolist()) - {NOBODY}:
        theirs = holdings.take(slice(*np.searchsorted(holdings.person, [person, person + 1])))
        mask = barred_for(int(ids[person]), theirs, buffer.vectors, bars, likeness)
        yield from ((row, person) for row in np.flatnonzero(mask).tolist())
