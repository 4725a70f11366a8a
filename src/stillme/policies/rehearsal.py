"""A gallery's updates simulated in memory, for experiments and the contract suite."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace

import numpy as np
from numpy.typing import NDArray

from stillme.matching.calibration import Calibration
from stillme.matching.protocol import NOBODY, Columns, Holdings, Matcher, Scorer, State
from stillme.matching.vectors import unit
from stillme.policies.classification import StudySnapshot
from stillme.policies.protocol import Policy, Proposal, Sightings, Snapshot
from stillme.policies.updating import Plan, plan_update
from stillme.records import ImpostorTable, Integers, Mask, Settings


@dataclass
class Rehearsal:
    """Faces come from one pool and are named by their row in it, so a caller knows who is who."""

    policy: Policy
    scorer: Scorer
    pool: Columns
    settings: Settings = field(default_factory=Settings)
    table: ImpostorTable | None = None
    picture: Callable[[int], NDArray[np.uint8] | None] = lambda face: None
    guarded: bool = True  # false runs the papers' methods as published
    calibrated: bool = True  # false keeps the model's statistics, whatever the site shows
    state: State = field(default_factory=dict)

    def enroll(self, faces: Integers, person: Integers) -> None:
        """Start with these templates, given in order of person."""
        flags = {name: np.ones(len(faces), bool) for name in ("in_use", "enrolled", "supervised")}
        links = {name: np.full(len(faces), NOBODY) for name in ("sighting", "leans_on")}
        columns = vars(replace(self.pool.take(faces), ids=np.arange(len(faces)) + 1))
        self.holdings, self.kept = Holdings(**columns, person=person, **flags, **links), faces
        self.calibration = Calibration(self.table, self.settings.threshold is not None)
        self.seen, self.state = faces[:0], {}
        self._last_face, self._last_sighting = len(faces), 0
        self.sightings = self._sightings(self.seen, NOBODY, True, "")

    def see(
        self,
        faces: Integers,
        claimed: Integers | int = NOBODY,
        learnable: Mask | bool = True,
        sources: NDArray[np.str_] | str = "",
        times: NDArray[np.float64] | None = None,
    ) -> None:
        """`times` replace the pool's, so that one face can be seen again and again."""
        newest = slice(-self.settings.max_sightings, None)
        arrivals = self._sightings(faces, claimed, learnable, sources)
        if times is not None:
            arrivals = replace(arrivals, times=times)
        self.sightings = _joined(self.sightings, arrivals).take(newest)
        self.seen = np.concatenate([self.seen, faces])[newest]
        self._last_sighting += len(faces)

    def expire(self, now: float) -> None:
        """Drop the sightings that have expired by this time."""
        current = self.sightings.times >= now - self.settings.sighting_days * 86_400
        self.sightings, self.seen = self.sightings.take(current), self.seen[current]

    def snapshot(self) -> Snapshot:
        kept, seen = self.kept, self.seen
        # A sighting whose template was dropped may be learned again.
        learnable = self.sightings.learnable & ~np.isin(self.sightings.ids, self.holdings.sighting)
        return (Snapshot if self.guarded else StudySnapshot)(
            person_ids=np.arange(self.holdings.people) + 1,
            holdings=self.holdings,
            sightings=replace(self.sightings, learnable=learnable),
            scorer=self.scorer,
            max_templates=self.settings.max_templates,
            false_accept_rate=self.settings.false_accept_rate,
            calibration=self.calibration,
            threshold=self.settings.threshold,
            face_picture=lambda row: self.picture(int(kept[row])),
            sighting_picture=lambda row: self.picture(int(seen[row])),
        )

    def matcher(self) -> Matcher:
        return self.scorer.matcher(self.scorer.summarise(self.holdings), self.calibration)

    def plan(self, snapshot: Snapshot | None = None) -> Plan:
        snapshot = snapshot or self.snapshot()
        return plan_update(self.policy, snapshot, self.state, calibrated=self.calibrated)

    def apply(self, plan: Plan) -> None:
        self.calibration, proposal = plan.calibration, plan.proposal
        in_use = self.holdings.in_use.copy()
        in_use[[move.face for move in proposal.drop]] = False
        in_use[[move.face for move in proposal.restore]] = True
        rows = np.array([step.sighting for step in proposal.learn], np.int64)

        holdings = _joined(replace(self.holdings, in_use=in_use), self._learned(rows, proposal))
        gone = np.isin(np.arange(len(holdings)), [m.face for m in proposal.drop if not m.keep])
        kept = np.flatnonzero(holdings.supervised | ~gone)
        kept = kept[np.argsort(holdings.person[kept], kind="stable")]
        self.holdings = holdings.take(kept)
        self.kept = np.concatenate([self.kept, self.seen[rows]])[kept]
        self._last_face += len(rows)

        self.sightings = replace(self.sightings, fresh=np.zeros_like(self.sightings.fresh))
        self.state = proposal.state

    def _learned(self, rows: Integers, proposal: Proposal) -> Holdings:
        source = self.sightings.take(rows)
        for vector, step in zip(source.vectors, proposal.learn, strict=True):
            if step.vector is not None:
                vector[:] = unit(step.vector)
        return Holdings(
            self._last_face + 1 + np.arange(len(rows)),
            *(source.vectors, source.lengths, source.quality, source.times),
            person=np.array([step.person for step in proposal.learn], np.int64),
            in_use=np.array([not step.reserve for step in proposal.learn], bool),
            enrolled=np.zeros(len(rows), bool),
            supervised=np.zeros(len(rows), bool),
            sighting=source.ids,
            leans_on=np.array(
                [
                    NOBODY if s.leans_on is None else self.holdings.ids[s.leans_on]
                    for s in proposal.learn
                ],
                np.int64,
            ),
        )

    def _sightings(
        self,
        faces: Integers,
        claimed: Integers | int,
        learnable: Mask | bool,
        sources: NDArray[np.str_] | str,
    ) -> Sightings:
        count = len(faces)
        return Sightings(
            **vars(replace(self.pool.take(faces), ids=self._last_sighting + 1 + np.arange(count))),
            sources=np.full(count, sources),
            claimed=np.full(count, claimed),
            fresh=np.ones(count, bool),
            learnable=np.full(count, learnable),
            coherence=np.ones(count, np.float32),
        )


def _joined[Rows: Columns](first: Rows, second: Rows) -> Rows:
    names = [column.name for column in fields(first)]
    return replace(
        first, **{n: np.concatenate([getattr(first, n), getattr(second, n)]) for n in names}
    )
