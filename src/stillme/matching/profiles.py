"""Everybody's profiles in one array that is cheap to add to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stillme.matching.protocol import NOBODY
from stillme.records import Floats, Integers


def rows_of(ids: Integers, wanted: Integers) -> Integers:
    """Where each wanted id stands among the rising `ids`, or NOBODY."""
    if not len(ids):
        return np.full(len(wanted), NOBODY)
    rows = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[rows] == wanted, rows, NOBODY)


class NamedProfiles(NamedTuple):
    ids: Integers
    names: list[str]
    vectors: Floats  # layers × people × length

    def take(self, rows: Integers) -> NamedProfiles:
        names = [self.names[row] for row in rows.tolist()]
        return NamedProfiles(self.ids[rows], names, self.vectors[:, rows])

    @classmethod
    def joined(cls, parts: Sequence[NamedProfiles]) -> NamedProfiles:
        """By rising id. There must be a part, though it may be empty."""
        ids, names, start = np.concatenate([part.ids for part in parts]), [], 0
        shape = max(len(part.vectors) for part in parts), len(ids), parts[0].vectors.shape[2]
        vectors = np.empty(shape, np.float32)
        for part in parts:
            _fill(vectors, slice(start, start := start + len(part.ids)), part.vectors)
            names += part.names
        whole = cls(ids, names, vectors)
        return whole.take(ids.argsort()) if (np.diff(ids) < 0).any() else whole


@dataclass(frozen=True)
class ProfileTable:
    ids: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    storage: Floats = field(default_factory=lambda: np.empty((1, 0, 1), np.float32))
    id_storage: Integers = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def profiles(self) -> Floats:
        return self.storage[:, : len(self.ids)]

    def rows(self, ids: Integers) -> Integers:
        return rows_of(self.ids, ids)

    def with_people(
        self, ids: Integers, profiles: Floats, room: int, in_use: ProfileTable
    ) -> ProfileTable:
        """Replace the profiles of known ids and append the rest, with `room` for that many.

        Other threads may be reading `in_use`, so what it shows is never overwritten.
        """
        rows, storage, id_storage = self.rows(ids), self.storage, self.id_storage
        new = rows == NOBODY
        count = len(self.ids) + int(new.sum())
        rows[new] = np.arange(len(self.ids), count)
        layers = max(len(profiles), len(storage))
        overwrites = storage is in_use.storage and not new.all()
        if overwrites or count > storage.shape[1] or layers > len(storage):
            # Spare rows cost no memory until they are written.
            storage = np.empty((layers, room + room // 4 + 16, profiles.shape[2]), np.float32)
            _fill(storage, slice(len(self.ids)), self.profiles)
            id_storage = np.empty(storage.shape[1], np.int64)
            id_storage[: len(self.ids)] = self.ids
        _fill(storage, slice(len(self.ids), count) if new.all() else rows, profiles)
        id_storage[len(self.ids) : count] = ids[new]
        return ProfileTable(id_storage[:count], storage, id_storage)


def _fill(storage: Floats, rows: Integers | slice, profiles: Floats) -> None:
    for layer, target in enumerate(storage):
        target[rows] = profiles[layer if layer < len(profiles) else 0]
