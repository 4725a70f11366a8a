"""The interface of a policy: from a snapshot and a state to a proposal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from stillme.matching.calibration import Calibration
from stillme.matching.population import Population
from stillme.matching.protocol import NOBODY, Holdings, Scorer, Sightings, State
from stillme.records import Floats, ImpostorTable, Integers, Mask

__all__ = ["Hold", "Learn", "Move", "Policy", "Proposal", "Sightings", "Snapshot"]


@dataclass(frozen=True)
class Snapshot:
    """A policy's input. People are rows of `person_ids`."""

    person_ids: Integers  # stable and rising, for a state that remembers people
    holdings: Holdings
    sightings: Sightings
    scorer: Scorer  # the one in force, which may not be the policy's own
    max_templates: int
    false_accept_rate: float
    calibration: Calibration
    threshold: float | None = None  # a fixed score that the operator chose
    excluded: frozenset[tuple[int, int]] = frozenset()  # (sighting, person): rejected or undone
    # The grey aligned face of a holdings or sightings row, or None when there is no crop.
    face_picture: Callable[[int], NDArray[np.uint8] | None] = lambda row: None
    sighting_picture: Callable[[int], NDArray[np.uint8] | None] = lambda row: None
    # Set only for the default policy in a large gallery, which gets the people near the sightings.
    part_of: Population | None = None

    @property
    def population(self) -> Population:
        return self.part_of or Population.of(self.people)

    @property
    def people(self) -> int:
        return len(self.person_ids)

    @property
    def table(self) -> ImpostorTable | None:
        return self.calibration.table

    def permits(self, rows: Integers, people: Integers) -> Mask:
        """Whether each sighting may be learned for the person beside it."""
        claimed = self.sightings.claimed[rows]
        permitted: Mask = self.sightings.learnable[rows] & (
            (claimed == NOBODY) | (claimed == people)
        )
        if self.excluded:
            pairs = zip(rows.tolist(), people.tolist(), strict=True)
            permitted &= np.array([pair not in self.excluded for pair in pairs], bool)
        return permitted


class Learn(NamedTuple):
    """Make a sighting a template."""

    sighting: int  # row
    person: int
    reason: str
    vector: Floats | None = None  # store this in its place, as a running mean does
    reserve: bool = False  # keep it in reserve, not as a template
    leans_on: int | None = None  # the row of a confirmed face, with which it is withdrawn


class Move(NamedTuple):
    """Drop a face, or put one from the reserve back. Supervised faces are dropped to reserve."""

    face: int  # row of the holdings
    reason: str
    keep: bool = False  # drop a learned template to reserve too


class Hold(NamedTuple):
    """Leave a sighting for a person to review."""

    sighting: int  # row
    person: int
    reason: str
    usefulness: float = 0.0  # the review queue shows the highest first


@dataclass(frozen=True)
class Proposal:
    """A policy's output. `state` is stored, and passed to its next update."""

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
