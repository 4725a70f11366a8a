"""The one protocol behind every policy: from a snapshot and a state to a proposal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from stillme.matching.protocol import NOBODY, Columns, Holdings, Scorer, State
from stillme.records import Floats, ImpostorTable, Integers, Mask


@dataclass(frozen=True)
class Sightings(Columns):
    """The buffer, in order of id. Sightings stay in it after an update, learned or not."""

    sources: NDArray[np.str_]  # "" when none was named
    claimed: Integers  # a person, or NOBODY
    fresh: Mask  # no update has seen it yet
    learnable: Mask  # false if ambiguous, unfit, or already made into somebody's face


@dataclass(frozen=True)
class Snapshot:
    """Everything that a policy may know. People are rows of `person_ids`."""

    person_ids: Integers  # stable and rising, for a state that remembers people
    holdings: Holdings
    sightings: Sightings
    scorer: Scorer  # the one in force, which may not be the policy's own
    max_templates: int
    false_accept_rate: float
    table: ImpostorTable | None
    threshold: float | None = None  # a fixed score that the operator chose
    barred: frozenset[tuple[int, int]] = frozenset()  # (sighting row, person): rejected or undone
    # The grey aligned face of a holdings or sightings row, or None when there is no crop.
    held_picture: Callable[[int], NDArray[np.uint8] | None] = lambda row: None
    sighting_picture: Callable[[int], NDArray[np.uint8] | None] = lambda row: None

    def permits(self, rows: Integers, people: Integers) -> Mask:
        """Whether each sighting may be learned for the person beside it."""
        claimed = self.sightings.claimed[rows]
        permitted: Mask = self.sightings.learnable[rows] & (
            (claimed == NOBODY) | (claimed == people)
        )
        if self.barred:
            pairs = zip(rows.tolist(), people.tolist(), strict=True)
            permitted &= np.array([pair not in self.barred for pair in pairs], bool)
        return permitted


class Learn(NamedTuple):
    """Make a sighting a template."""

    sighting: int  # row
    person: int
    reason: str
    vector: Floats | None = None  # store this in its place, as a running mean does


class Move(NamedTuple):
    """Take a held face out of use, or put one from the reserve back."""

    face: int  # row of the holdings
    reason: str


class Hold(NamedTuple):
    """Leave a sighting for a person to review."""

    sighting: int  # row
    person: int
    reason: str
    usefulness: float = 0.0  # the review queue shows the highest first


@dataclass(frozen=True)
class Proposal:
    learn: list[Learn] = field(default_factory=list)
    drop: list[Move] = field(default_factory=list)
    restore: list[Move] = field(default_factory=list)
    hold: list[Hold] = field(default_factory=list)
    state: State = field(default_factory=dict)


class Policy(Protocol):
    """Pure: no I/O, no clock, and the same answer for the same input."""

    name: str
    scorer: Scorer
    capped: bool  # keeps at most `max_templates` a person, as a live gallery requires

    def update(self, snapshot: Snapshot, state: State) -> Proposal:
        """What to learn, drop and hold back. Everybody keeps at least one template."""

    def rebuild(self, snapshot: Snapshot) -> State:
        """A state made from the snapshot alone, as after `forget` and `reembed`."""

    def choose(self, faces: Holdings, cap: int, required: Mask) -> Mask:
        """One person's templates, after somebody has enrolled, confirmed or rejected a face.

        From 1 to `cap` of `faces`, including the one face that may be `required`.
        """
