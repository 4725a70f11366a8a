"""Rows of a large gallery's profiles, a block of people to each, so that its index loads fast.

They are derived from the faces, which stand in for a block that is missing or damaged.
"""

import json
import sqlite3
import struct
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.exc import DBAPIError

from stillme.matching.profiles import NamedProfiles
from stillme.store import damage
from stillme.store.schema import profiles
from stillme.store.transaction import Transaction

_BLOCK_VALUES = 2**14  # in the first vectors of a block's people
_SAME = 1e-6  # a vector that differs from the person's first by no more than rounding is not stored
_COUNTS = struct.Struct("<4I")  # of people, of their other vectors, of layers, and of values
_WANTED = profiles.c.id.in_(bindparam("blocks", expanding=True))
_READ, _REMOVE, _ADD = (
    select(profiles).where(_WANTED),
    delete(profiles).where(_WANTED),
    insert(profiles),
)


def block_size(tx: Transaction) -> int:
    """Block n holds the people whose id, divided by this, is n."""
    return max(_BLOCK_VALUES // (tx.header.length or 1), 1)


def read(tx: Transaction, blocks: Sequence[int]) -> dict[int, NamedProfiles]:
    try:
        rows = tx.tuples(_READ, {"blocks": blocks})
    except (DBAPIError, sqlite3.DatabaseError) as error:
        if tx.writes or not damage.in_sqlite_page(error):
            raise
        damage.warn(tx, "a page of stored profiles")
        return {}
    found = {}
    for block, stored in rows:
        if (content := tx.codec.sound(stored)) is None:
            damage.warn(tx, f"block {block} of the stored profiles")
        else:
            found[block] = _decoded(content)
    return found


def write(tx: Transaction, blocks: Mapping[int, NamedProfiles]) -> None:
    tx.run(_REMOVE, {"blocks": list(blocks)})
    rows = [
        {"id": block, "content": tx.codec.seal(_encoded(some))}
        for block, some in blocks.items()
        if some.names
    ]
    tx.run_each(_ADD, rows)


def _encoded(some: NamedProfiles) -> bytes:
    """Counts, ids, the layer and row of each other vector, first vectors, the others, and names."""
    first, others = some.vectors[0], some.vectors[1:]
    layers, rows = np.nonzero((abs(others - first) > _SAME).any(2))
    counts = _COUNTS.pack(len(first), len(rows), layers.max(initial=-1) + 2, first.shape[1])
    numbers = np.concatenate([some.ids, layers + 1, rows]).astype("<i8")
    vectors = np.concatenate([first, others[layers, rows]]).astype("<f4")
    return b"".join([counts, numbers.tobytes(), vectors.tobytes(), json.dumps(some.names).encode()])


def _decoded(content: bytes) -> NamedProfiles:
    people, others, layers, length = _COUNTS.unpack_from(content)
    numbers = np.frombuffer(content, "<i8", people + 2 * others, _COUNTS.size)
    start = _COUNTS.size + numbers.nbytes
    stored = np.frombuffer(content, "<f4", (people + others) * length, start).reshape(-1, length)
    vectors = stored[None, :people]
    if others:
        vectors, (layer, row) = vectors.repeat(layers, 0), numbers[people:].reshape(2, -1)
        vectors[layer, row] = stored[people:]
    names = json.loads(content[start + stored.nbytes :].decode())
    return NamedProfiles(numbers[:people], names, vectors)
