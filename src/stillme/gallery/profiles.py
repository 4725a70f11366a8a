"""People's profiles: made from their faces, and in a large gallery stored as well."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from stillme.matching.anchored import AnchoredScorer
from stillme.matching.constants import LARGE_GALLERY
from stillme.matching.profiles import NamedProfiles
from stillme.matching.protocol import Scorer
from stillme.records import Integers
from stillme.store import Transaction, faces, people, profiles
from stillme.store.transaction import batches

_PEOPLE_AT_ONCE, _BLOCKS_AT_ONCE = 2000, 32
_NOBODY: Integers = np.empty(0, np.int64)


def changed_since(
    tx: Transaction, scorer: Scorer, revision: int
) -> tuple[int, Iterator[NamedProfiles]]:
    """At most how many people have changed, and their profiles in batches, by rising id."""
    header = tx.header
    if (
        revision < 0
        and header.profiled_revision == header.revision
        and type(scorer) is AnchoredScorer
    ):
        blocks = list(range(header.last_person // profiles.block_size(tx) + 1))
        parts = (_of_blocks(tx, some, _NOBODY) for some in batches(blocks, _BLOCKS_AT_ONCE))
        return header.last_person, parts
    changed = people.changed_since(tx, revision)
    parts = (_from_faces(tx, scorer, dict(some)) for some in batches(changed, _PEOPLE_AT_ONCE))
    return len(changed), parts


def store_changes(tx: Transaction) -> None:
    """Call it last in a transaction, so that no stored profile outlives a face behind it."""
    header, size = tx.header, profiles.block_size(tx)
    if header.last_person <= LARGE_GALLERY:
        return
    changed = np.array([row.id for row in people.changed_since(tx, header.profiled_revision)], int)
    for blocks in batches(np.unique(changed // size).tolist(), _BLOCKS_AT_ONCE):
        first, last = changed.searchsorted([blocks[0] * size, (blocks[-1] + 1) * size])
        new = _of_blocks(tx, blocks, changed[first:last])
        profiles.write(tx, {n: new.take(np.flatnonzero(new.ids // size == n)) for n in blocks})
    header.profiled_revision = header.revision


def _of_blocks(tx: Transaction, blocks: Sequence[int], changed: Integers) -> NamedProfiles:
    """From the faces for the `changed` people, and for a block that is missing or damaged."""
    size, stored = profiles.block_size(tx), profiles.read(tx, blocks)
    parts = [stored[block] for block in blocks if block in stored]
    missing = (np.arange(n * size, (n + 1) * size) for n in blocks if n not in stored)
    if len(renewed := np.concatenate([changed, *missing])):
        parts = [part.take(np.flatnonzero(~np.isin(part.ids, changed))) for part in parts]
        parts.append(_from_faces(tx, AnchoredScorer(), people.names(tx, renewed.tolist())))
    return NamedProfiles.joined(parts)


def _from_faces(tx: Transaction, scorer: Scorer, names: Mapping[int, str]) -> NamedProfiles:
    ids, holdings = faces.holdings(tx, sorted(names))
    vectors = scorer.summarise(holdings) if len(ids) else holdings.vectors[None]
    return NamedProfiles(ids, [names[person] for person in ids.tolist()], vectors)
