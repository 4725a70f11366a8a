"""A first pass over a large gallery in 8-bit integers, which bounds every score from above.

Only the people whose bound is high are then scored exactly.
"""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillme.matching.parallel import shared_map
from stillme.matching.space import Space
from stillme.matching.vectors import lengths_of
from stillme.records import Floats, Integers

_CHUNK_VALUES = 2**18  # quantised with one step, while they are in the processor's cache
_SEGMENT_VALUES = 2**21  # multiplied in one call, by one thread
_TILE = 16  # rows
_MOST_CHANGED = 0.05  # the share of people who may change before everybody is quantised again
_FIRST_TRY = 5  # vectors scored exactly for each person wanted, which is nearly always enough
_ROUNDING = 1e-4  # covers float32's error in a score


def _quantised(vectors: Floats, step: Floats | float) -> NDArray[np.int8]:
    scaled = vectors * (1 / step)
    codes: NDArray[np.int8] = np.rint(scaled, out=scaled).astype(np.int8)
    return codes


class _Segment(NamedTuple):
    """Vectors of some people's profiles, and what turns their products into scores."""

    people: Integers
    packed: Any
    gain: Floats  # times the vector's step
    stretch: Floats
    smallest_step: float

    @classmethod
    def of(cls, space: Space, people: Integers, profiles: Floats) -> _Segment:
        """`profiles` are those of `people`."""
        from numkong import dots_pack  # only large galleries pay for the import

        parts: list[tuple[NDArray[Any], ...]] = []
        steps = []
        for rows, vectors in _distinct(profiles):
            steps.append(step := max(float(vectors.max()), -float(vectors.min()), 1e-6) / 127)
            gain, stretch = space.scaling(vectors)
            parts.append((people[rows], _quantised(vectors, step), gain * step, stretch))
        # The kernel takes twice as long unless the rows fill its tiles. Zeros bound nobody above 0.
        spare = -sum(len(part[0]) for part in parts) % _TILE
        parts.append(tuple(np.zeros((spare, *each.shape[1:]), each.dtype) for each in parts[0]))
        owners, codes, gains, stretches = map(np.concatenate, zip(*parts, strict=True))
        return cls(owners, dots_pack(codes), gains, stretches, min(steps))


def _distinct(profiles: Floats) -> Iterator[tuple[Integers, Floats]]:
    """Rows of people and vectors of theirs, in chunks. Repeats of a person's first are left out."""
    stride = max(_CHUNK_VALUES // profiles.shape[2], 1)
    for start in range(0, profiles.shape[1], stride):
        chunk = profiles[:, start : start + stride]
        yield start + np.arange(chunk.shape[1]), chunk[0]
        layers, rows = np.nonzero((chunk[1:] != chunk[0]).any(2))
        if len(rows):
            yield start + rows, chunk[layers + 1, rows]


def _segments(space: Space, people: Integers, profiles: Floats, threads: int) -> list[_Segment]:
    stride = _SEGMENT_VALUES // profiles.shape[2]
    parts = [slice(start, start + stride) for start in range(0, len(people), stride)]
    return shared_map(lambda p: _Segment.of(space, people[p], profiles[:, p]), parts, threads)


class Codes:
    """Everybody's quantised profiles, in one space."""

    def __init__(self, space: Space, segments: list[_Segment], threads: int) -> None:
        people, self._packed, gains, stretches, steps = zip(*segments, strict=True)
        self.people: Integers = np.concatenate(people)  # the owner of each vector
        self._gain, self._smallest_step, self._threads = np.concatenate(gains), min(steps), threads
        self._offset = space.shared * np.concatenate(stretches) if space.shared else None

    def bounds(self, queries: Floats) -> Floats:
        """Queries × vectors. No score is higher, unless both are negative."""
        from numkong import dots_packed

        steps: Floats = abs(queries).max(1, keepdims=True).clip(1e-6) / np.float32(127)
        codes = _quantised(queries, steps)
        products = shared_map(partial(dots_packed, codes), self._packed, self._threads)
        bounds: Floats = np.concatenate([*map(np.asarray, products)], 1, dtype=np.float32)
        # A stored value is within half a step of its code, and no stored vector is longer than 1.
        their_error = abs(codes).sum(1, np.float32, keepdims=True) / 2
        own_error = lengths_of(queries / steps - codes)[:, None] + _ROUNDING / steps
        bounds += their_error + own_error / self._smallest_step
        bounds *= self._gain
        bounds *= steps
        if self._offset is not None:
            bounds += self._offset
        return bounds

    def nearest(self, queries: Floats, count: int) -> Integers:
        """Queries × `count`: the people whose vectors have the highest bounds, highest first."""
        found = np.empty((len(queries), count), np.int64)
        for start in range(0, len(queries), 16):
            bounds = self.bounds(queries[start : start + 16])
            for place in range(count):
                found[start : start + 16, place] = best = bounds.argmax(1)
                bounds[np.arange(len(bounds)), best] = -np.inf
        people: Integers = self.people[found]
        return people

    def leaders(
        self, queries: Floats, count: int, also: Integers, score: Callable[[Integers], Floats]
    ) -> tuple[Integers, Floats]:
        """Rising people who include each query's best `count` and `also`, and their `score`."""
        bounds = self.bounds(queries)

        def reaching(cutoffs: Floats) -> Integers:
            rows = [np.flatnonzero(row >= cut) for row, cut in zip(bounds, cutoffs, strict=True)]
            return np.union1d(self.people[np.concatenate(rows)], also)

        # The maxima of a few slices give a cutoff many times faster than a partition of them all.
        slices = min(4 * _FIRST_TRY * count, len(self.people))
        sliced = bounds[:, : len(self.people) // slices * slices].reshape(len(bounds), slices, -1)
        cutoffs = _highest(sliced.max(2), _FIRST_TRY * count)
        scores = score(people := reaching(cutoffs))
        if ((reached := _highest(scores, count)) < cutoffs).any():
            scores = score(people := reaching(reached))
        return people, scores


def _highest(scores: Floats, place: int) -> Floats:
    """Each row's score in that place, if it is positive; otherwise minus infinity."""
    if scores.shape[1] < place:
        return np.full(len(scores), -np.inf, np.float32)
    found = np.partition(scores, -place, 1)[:, -place]
    return np.where(found > 0, found, np.float32(-np.inf))


class Search:
    """Makes the codes when they are first needed. It serves one calibration."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self._base: dict[str, list[_Segment]] = {}  # by stage
        self._changed: Integers = np.empty(0, np.int64)  # people, since the base was made
        self._codes: dict[str, Codes] = {}
        self._lock = threading.Lock()

    def after(self, changed: Integers, people: int) -> Search:
        """For profiles in which these people are new or changed.

        Their old codes stay beside the new ones, which can only raise their bounds.
        """
        later, changed = Search(self._threads), np.union1d(self._changed, changed)
        if len(changed) <= _MOST_CHANGED * people and (base := self._base.copy()):
            later._base, later._changed = base, changed
        return later

    def codes(self, space: Space, profiles: Floats) -> Codes:
        with self._lock:
            if (stage := space.stage) not in self._codes:
                threads, changed = self._threads, self._changed
                if stage not in self._base:
                    everybody = np.arange(profiles.shape[1])
                    self._base[stage] = _segments(space, everybody, profiles, threads)
                recent = _segments(space, changed, profiles[:, changed], threads)
                self._codes[stage] = Codes(space, self._base[stage] + recent, threads)
            return self._codes[stage]
