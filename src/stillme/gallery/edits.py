"""Changes to people's faces, gathered as steps that `undo` can reverse."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stillme.errors import PolicyError
from stillme.gallery.setup import Setup
from stillme.matching.protocol import Holdings
from stillme.matching.vectors import group_starts
from stillme.records import Update
from stillme.store import Transaction, faces, history, people, retention, reviews, states
from stillme.store.faces import NewFace, Step
from stillme.store.schema import Standing
from stillme.store.transaction import batches


def each_person(tx: Transaction, ids: Collection[int]) -> Iterator[tuple[int, Holdings]]:
    """The faces of each of these people who has any."""
    for batch in batches(sorted(ids), 2000):
        present, holdings = faces.holdings(tx, batch)
        holdings_start = group_starts(holdings.person).tolist()
        holdings.person[:] = 0
        ends = [*holdings_start[1:], len(holdings)]
        for person, start, end in zip(present.tolist(), holdings_start, ends, strict=False):
            yield person, holdings.take(slice(start, end))


@dataclass
class Edits:
    tx: Transaction
    setup: Setup

    def __post_init__(self) -> None:
        self.steps: list[Step] = []
        self._new: list[tuple[Step, NewFace]] = []
        self._moves: list[Step] = []
        self._reviews: dict[int, reviews.Review] = {}
        self._before = states.in_force(self.tx)

    @property
    def changed(self) -> bool:
        return bool(self.steps or self._new or self._moves or self._reviews)

    def add(self, person: int, face: NewFace, reason: str, to: int = Standing.TEMPLATE) -> int:
        (face_id,) = self.tx.new_ids("face", 1)
        self._new.append((Step(person, face_id, face.sighting, None, int(to), reason), face))
        return face_id

    def move(self, person: int, holdings: Holdings, row: int, to: int, reason: str) -> None:
        before = Standing.TEMPLATE if holdings.in_use[row] else Standing.RESERVE
        self._moves.append(Step(person, int(holdings.ids[row]), None, int(before), int(to), reason))

    def lift_rejection(self, person: int, face: int, reason: str) -> None:
        standings = int(Standing.REJECTED), int(Standing.DROPPED)
        self._moves.append(Step(person, face, None, *standings, reason))

    def take_out_of_use(
        self, person: int, holdings: Holdings, row: int, reason: str, keep: bool = False
    ) -> None:
        to = Standing.RESERVE if keep or holdings.supervised[row] else Standing.DROPPED
        self.move(person, holdings, row, to, reason)

    def review(self, sightings: Sequence[int], **values: object) -> None:
        self._reviews = reviews.change(self.tx, sightings, values) | self._reviews

    def settle(self, sightings: Sequence[int], **values: object) -> None:
        """Take sightings out of the review queue."""
        self.review(sightings, **reviews.SETTLED, **values)

    def save(self, *, new_people: Collection[int] = ()) -> None:
        """`new_people` are in the log of changes already."""
        origins = faces.sightings_of(self.tx, [step.face or 0 for step in self._moves])
        steps = [step for step, _ in self._new]
        steps += [step._replace(sighting=origins[step.face or 0]) for step in self._moves]
        faces.add(self.tx, self._new)
        faces.set_standings(self.tx, [(step.face, step.after) for step in self._moves])
        people.touch(self.tx, {step.person for step in steps}.difference(new_people))
        self.steps += steps
        self._new, self._moves = [], []

    def choose_again(self, ids: Collection[int], reason: str, required: Sequence[int] = ()) -> None:
        """Save, then let the policy pick these people's templates from their faces."""
        self._drop_unsupported(ids)
        cap, must_keep = self.setup.settings.max_templates, set(required)
        for person, holdings in each_person(self.tx, ids):
            keep = np.array([face in must_keep for face in holdings.ids.tolist()])
            chosen = self.setup.policy.choose(holdings, cap, keep)
            if not 1 <= chosen.sum() <= cap:
                raise PolicyError(f"the policy chose {chosen.sum()} templates, not 1 to {cap}")
            for row in np.flatnonzero(chosen != holdings.in_use).tolist():
                if chosen[row]:
                    self.move(person, holdings, row, Standing.TEMPLATE, reason)
                else:
                    self.take_out_of_use(person, holdings, row, reason)
        self.save()

    def repair(self, ids: Collection[int], reason: str) -> None:
        """Save, and choose again only for those left with no template or too many."""
        self._drop_unsupported(ids)
        cap = self.setup.settings.max_templates
        amiss = [
            p for p, holdings in each_person(self.tx, ids) if not 1 <= holdings.in_use.sum() <= cap
        ]
        self.choose_again(amiss, reason)

    def _drop_unsupported(self, ids: Collection[int]) -> None:
        """Save, and let each face that leaned on a confirmed one go with it."""
        self.save()
        for person, face, standing in faces.unsupported(self.tx, list(ids)):
            reason = "the confirmed face that it leaned on has gone"
            self._moves.append(Step(person, face, None, standing, int(Standing.DROPPED), reason))
        self.save()

    def record(self, kind: str, sightings: int = 0, notes: Sequence[str] = ()) -> Update:
        self.save()
        update = history.record(self.tx, kind, self.steps, self._before, sightings, notes)
        reviews.keep(self.tx, self.tx.header.last_update, self._reviews)
        retention.trim_history(self.tx)
        return update
