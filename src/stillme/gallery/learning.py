"""Running the policy and committing what it proposes."""

import time
from dataclasses import replace

import numpy as np

from stillme.gallery import snapshots
from stillme.gallery.cache import Cache
from stillme.gallery.corrections import confirm_sighting
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits, each_person
from stillme.gallery.neighbours import neighbours
from stillme.gallery.setup import Setup
from stillme.matching.constants import LARGE_GALLERY
from stillme.matching.protocol import NOBODY
from stillme.matching.vectors import unit
from stillme.policies import vouching
from stillme.policies.protocol import Hold, Learn, Proposal, Snapshot
from stillme.policies.updating import Plan, plan_update
from stillme.records import Change, Update
from stillme.store import (
    Header,
    Transaction,
    faces,
    history,
    lineage,
    people,
    retention,
    reviews,
    sightings,
    states,
)
from stillme.store.faces import Step
from stillme.store.schema import Standing
from stillme.store.sightings import Buffer

_VOUCHED = f"a device vouched for it on {vouching.DAYS_NEEDED} separate days"


class Learning:
    _db: Database
    _cache: Cache

    @property
    def pending(self) -> int:
        """How many sightings no update has seen."""
        with self._db.read() as tx:
            return sightings.count(tx, after=tx.header.seen_through)

    def update(self, *, dry_run: bool = False) -> Update:
        """Learn from the sightings so far, and say what was learned, dropped and held back.

        The policy runs while other calls go on; only its result is written, all at once.
        """
        with self._db.store.updating():
            confirmed = self._confirm_vouched(dry_run)
            while (update := self._try_update(dry_run)) is None:
                continue
        return replace(update, learned=confirmed + update.learned)

    def _try_update(self, dry_run: bool) -> Update | None:
        """None if the snapshot became invalid while the policy ran."""
        with self._db.read() as tx:
            setup, before = self._cache.setup(tx), tx.header
            if (before.seen_through, before.updated_revision) == (
                before.last_sighting,
                before.revision,
            ):
                return _unrecorded(tx, [], 0)
            buffer, near = sightings.buffer(tx), None
            if before.last_person > LARGE_GALLERY:
                near = neighbours(self._cache.view(tx), buffer, before.seen_through)
            snapshot = snapshots.take(tx, setup, buffer, near)
            if not len(snapshot.person_ids):
                return _unrecorded(tx, [], 0)
            plan = plan_update(setup.policy, snapshot, states.load(tx, "state"))
            proposal = _for_approval(plan.proposal) if setup.settings.review_only else plan.proposal
            plan = plan._replace(proposal=_without_repeats(proposal, snapshot, buffer))
            if dry_run:
                preview = _unrecorded(tx, _preview(snapshot, plan.proposal), _fresh(snapshot))
                return replace(preview, notes=plan.notes)
        with self._db.write() as tx:
            put_back = tx.header.last_sighting < before.last_sighting or not lineage.includes(
                tx, before.revision, before.stamp
            )
            if put_back or _premises(tx.header) != _premises(before):
                return None
            return _commit(tx, setup, before, snapshot, plan)

    def _confirm_vouched(self, dry_run: bool) -> tuple[Change, ...]:
        with self._db.read() as tx:
            if tx.settings.review_only or not sightings.count(tx, vouched=True):
                return ()
        changes: list[Change] = []
        with self._db.write() as tx:
            vouched, levels = sightings.buffer(tx, vouched_only=True), self._cache.levels(tx)
            names, exclusions = people.names(tx, vouched.vouched.tolist()), faces.exclusions(tx)
            for person, holdings in each_person(tx, names):
                theirs, name = vouched.take(vouched.vouched == person), names[person]
                # What an operator rejected or undid, only an operator brings back.
                theirs = theirs.take(
                    ~snapshots.excluded_for(person, holdings, theirs.vectors, exclusions, levels)
                )
                group = theirs.ids[vouching.supported(theirs.vectors, theirs.times, levels)]
                if len(group) and dry_run:
                    changes.append(Change(name, _VOUCHED, int(group[0])))
                elif len(group):
                    edits = Edits(tx, self._cache.setup(tx))
                    confirm_sighting(edits, int(group[0]), person, levels, _VOUCHED)
                    edits.settle(group.tolist())
                    changes += edits.record("confirm").learned
        return tuple(changes)


def _premises(header: Header) -> tuple[object, ...]:
    return header.epoch, header.state, header.calibration, header.seen_through


def _fresh(snapshot: Snapshot) -> int:
    return int(snapshot.sightings.fresh.sum())


def _unrecorded(tx: Transaction, steps: list[Step], fresh: int) -> Update:
    row = {"id": None, "at": time.time(), "kind": "update", "sightings": fresh, "undone": False}
    return history.explain(tx, row | {"notes": None}, steps)


def _for_approval(proposal: Proposal) -> Proposal:
    waiting = [
        Hold(s.sighting, s.person, f"awaits approval: {s.reason}", 1)
        for s in proposal.learn
        if not s.reserve
    ]
    return Proposal(hold=waiting + proposal.hold, state=proposal.state)


def _without_repeats(proposal: Proposal, snapshot: Snapshot, buffer: Buffer) -> Proposal:
    """Hold each sighting once, and none that was ruled on or whose picture was not kept."""
    settled = {step.sighting for step in proposal.learn} | set(
        np.flatnonzero((buffer.held != NOBODY) | buffer.reviewed | buffer.withheld).tolist()
    )
    new = {
        hold.sighting: hold
        for hold in reversed(proposal.hold)
        if hold.sighting not in settled and (hold.sighting, hold.person) not in snapshot.excluded
    }
    return replace(proposal, hold=sorted(new.values(), key=lambda hold: -hold.usefulness))


def _held_steps(snapshot: Snapshot, holds: list[Hold]) -> list[Step]:
    ids, seen = snapshot.person_ids, snapshot.sightings.ids
    return [
        Step(int(ids[h.person]), None, int(seen[h.sighting]), None, None, h.reason) for h in holds
    ]


def _standing(step: Learn) -> Standing:
    return Standing.RESERVE if step.reserve else Standing.TEMPLATE


def _preview(snapshot: Snapshot, proposal: Proposal) -> list[Step]:
    ids, holdings, seen = snapshot.person_ids, snapshot.holdings, snapshot.sightings.ids
    steps = [
        Step(int(ids[s.person]), None, int(seen[s.sighting]), None, _standing(s), s.reason)
        for s in proposal.learn
    ]
    for moves, to in ((proposal.restore, Standing.TEMPLATE), (proposal.drop, Standing.DROPPED)):
        for face, reason, _ in moves:
            owner = int(ids[holdings.person[face]])
            steps.append(Step(owner, int(holdings.ids[face]), None, None, to, reason))
    return steps + _held_steps(snapshot, proposal.hold)


def _commit(
    tx: Transaction, setup: Setup, before: Header, snapshot: Snapshot, plan: Plan
) -> Update:
    proposal = plan.proposal
    ids, holdings, seen = snapshot.person_ids.tolist(), snapshot.holdings, snapshot.sightings.ids
    wanted = sightings.undecided(tx, [int(seen[s.sighting]) for s in proposal.learn], to_learn=True)
    lessons = sightings.as_faces(tx, sorted(wanted), "learned")
    # People who were changed meanwhile, or whose sighting was ruled on, wait for the next update.
    stale = {person for person, _ in people.changed_since(tx, before.revision)}
    stale |= {ids[s.person] for s in proposal.learn if seen[s.sighting] not in lessons}
    edits = Edits(tx, setup)
    for step in proposal.learn:
        if ids[step.person] not in stale:
            face = lessons[int(seen[step.sighting])]
            if step.vector is not None:
                face = face._replace(vector=unit(step.vector), crop=None)
            if step.leans_on is not None:
                face = face._replace(leans_on=int(holdings.ids[step.leans_on]))
            edits.add(ids[step.person], face, step.reason, _standing(step))
    for row, reason, keep in proposal.drop:
        if (owner := ids[holdings.person[row]]) not in stale:
            edits.take_out_of_use(owner, holdings, row, reason, keep)
    for row, reason, _ in proposal.restore:
        if (owner := ids[holdings.person[row]]) not in stale:
            edits.move(owner, holdings, row, Standing.TEMPLATE, reason)
    edits.save()
    edits.settle([s.sighting or 0 for s in edits.steps if s.before is None])
    unruled = sightings.undecided(
        tx, [int(seen[h.sighting]) for h in proposal.hold], to_learn=False
    )
    doubts = [hold for hold in proposal.hold if seen[hold.sighting] in unruled]
    holds = _held_steps(snapshot, doubts)
    reviews.hold(tx, holds, [float(hold.usefulness) for hold in doubts])
    edits.steps += holds
    states.save(tx, "state", proposal.state)
    if plan.calibration is not snapshot.calibration:
        states.save(tx, "calibration", plan.calibration.as_arrays())
    tx.header.seen_through = before.last_sighting
    tx.header.updated_revision = -1 if stale else tx.header.revision
    tx.header.updated_at = time.time()
    if edits.steps or plan.notes:
        return edits.record("update", _fresh(snapshot), plan.notes)
    retention.trim_history(tx)
    return _unrecorded(tx, [], _fresh(snapshot))
