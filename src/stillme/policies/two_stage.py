"""Classification, then selection: the base class of the papers' policies."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from stillme.errors import PolicyError
from stillme.matching.protocol import Holdings, State
from stillme.policies.base import BasePolicy
from stillme.policies.classification import PAPERS_FAR, Labels, classify, groups
from stillme.policies.protocol import Hold, Learn, Move, Proposal, Snapshot
from stillme.records import Floats, Integers, Mask


@dataclass(frozen=True)
class Candidates:
    """Templates and admitted sightings, sorted by person; each person's templates come first."""

    vectors: Floats
    person: Integers
    new: Mask  # a sighting, not a template
    row: Integers  # of the sightings if new, else of the holdings
    nearest: Integers  # the holdings row of a sighting's nearest template
    cosine: Floats  # to that template

    def crowded(self, cap: int) -> list[Integers]:
        """The candidates of each person who has more than `cap`."""
        return [own for own in groups(self.person) if len(own) > cap]


@dataclass(frozen=True)
class Selection:
    keep: Mask
    state: State = field(default_factory=dict)
    clusterless: frozenset[int] = frozenset()  # people with no cluster to themselves


@dataclass(frozen=True)
class StagedProposal(Proposal):
    """Also says what happened between the stages, for an experiment to report."""

    admitted: list[tuple[int, int]] = field(default_factory=list)  # (sighting row, person)
    clusterless: int = 0


class TwoStage(BasePolicy):
    """`far` sets the update threshold, 0 for zeroFAR. `claimed` labels by claim, not nearness."""

    method: ClassVar[str]
    why_kept: ClassVar[str]
    why_dropped: ClassVar[str] = ""

    def __init__(self, *, far: float = PAPERS_FAR, claimed: bool = False) -> None:
        if not 0 <= far <= 0.5:
            raise PolicyError(f"the update threshold's FAR must be from 0 to 0.5, not {far}")
        self.far, self.claimed = far, bool(claimed)
        self.name = self.method + f"+far={far:g}" * (far != PAPERS_FAR) + "+claimed" * self.claimed

    def admit(self, snapshot: Snapshot, templates: Holdings) -> tuple[Labels, list[Hold]]:
        return classify(snapshot, templates, self.far, self.claimed)

    def select(self, candidates: Candidates, snapshot: Snapshot, state: State) -> Selection:
        return Selection(np.ones(len(candidates.person), bool))

    def update(self, snapshot: Snapshot, state: State) -> StagedProposal:
        in_use = np.flatnonzero(snapshot.holdings.in_use)
        templates = snapshot.holdings.take(in_use)
        admitted, holds = self.admit(snapshot, templates)
        candidates = _gather(snapshot, in_use, templates, admitted)
        selection = self.select(candidates, snapshot, state)

        learn, drop = [], []
        for i in np.flatnonzero(selection.keep == candidates.new):
            row, person = int(candidates.row[i]), int(candidates.person[i])
            remark = "; no cluster is this person's alone" * (person in selection.clusterless)
            if candidates.new[i]:
                reason = f"cosine {candidates.cosine[i]:.3f} to a template; {self.why_kept}"
                learn.append(Learn(row, person, reason + remark))
            else:
                drop.append(Move(row, self.why_dropped + remark))
        return StagedProposal(
            learn=sorted(learn),
            drop=drop,
            hold=holds,
            state=selection.state,
            admitted=list(zip(admitted.rows.tolist(), admitted.person.tolist(), strict=True)),
            clusterless=len(selection.clusterless),
        )


def _gather(snapshot: Snapshot, in_use: Integers, templates: Holdings, new: Labels) -> Candidates:
    person = np.concatenate([templates.person, new.person])
    order = np.argsort(person, kind="stable")
    return Candidates(
        vectors=np.concatenate([templates.vectors, snapshot.sightings.vectors[new.rows]])[order],
        person=person[order],
        new=order >= len(templates),
        row=np.concatenate([in_use, new.rows])[order],
        nearest=np.concatenate([in_use, in_use[new.template]])[order],
        cosine=np.concatenate([np.ones(len(templates), np.float32), new.cosine])[order],
    )
