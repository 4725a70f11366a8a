"""Validation of a proposal, before it is applied."""

import numpy as np

from stillme.errors import PolicyError
from stillme.policies.protocol import Proposal, Snapshot
from stillme.records import Integers


def check_proposal(snapshot: Snapshot, proposal: Proposal, capped: bool) -> None:
    """Raise PolicyError, naming the rule that was broken."""
    if not isinstance(proposal, Proposal):
        raise PolicyError(f"the policy's update returned {type(proposal).__name__}, not a Proposal")
    holdings, people = snapshot.holdings, len(snapshot.person_ids)
    learned = _rows([step.sighting for step in proposal.learn], len(snapshot.sightings), "sighting")
    learners = _rows([step.person for step in proposal.learn], people, "person")
    dropped = _rows([step.face for step in proposal.drop], len(holdings), "face")
    restored = _rows([step.face for step in proposal.restore], len(holdings), "face")
    _rows([step.sighting for step in proposal.hold], len(snapshot.sightings), "sighting")
    _rows([step.person for step in proposal.hold], people, "person")

    def each(owners: Integers) -> Integers:
        return np.bincount(owners, minlength=people)

    before = each(holdings.person[holdings.in_use])
    reserved = np.array([step.reserve for step in proposal.learn], bool)
    after = before + each(learners[~reserved]) + each(holdings.person[restored])
    after -= each(holdings.person[dropped[holdings.in_use[dropped]]])
    supports = [(s.leans_on, s.person) for s in proposal.learn if s.leans_on is not None]
    leaned_on = _rows([face for face, _ in supports], len(holdings), "face")
    made = (step.vector for step in proposal.learn if step.vector is not None)
    broken = {
        "named a sighting or a face twice": any(
            len(set(rows.tolist())) < len(rows) for rows in (learned, dropped, restored)
        ),
        "learned a sighting that is not permitted": not snapshot.permits(learned, learners).all(),
        "dropped a face that is not a template": (holdings.supervised & ~holdings.in_use)[
            dropped
        ].any(),
        "leaned on a face that is not the person's confirmed one": not (
            holdings.confirmed[leaned_on] & (holdings.person[leaned_on] == [p for _, p in supports])
        ).all(),
        "restored a face that is a template already": holdings.in_use[restored].any(),
        "left somebody without a template": (after < 1).any(),
        f"kept more than {snapshot.max_templates} templates for somebody": capped
        and (after > np.maximum(snapshot.max_templates, before)).any(),
        "made a vector of the wrong length, or not finite": any(
            vector.shape != holdings.vectors.shape[1:] or not np.isfinite(vector).all()
            for vector in made
        ),
    }
    for rule, is_broken in broken.items():
        if is_broken:
            raise PolicyError(f"the policy {rule}")


def _rows(values: list[int], count: int, what: str) -> Integers:
    rows = np.array(values, np.int64)
    if ((rows < 0) | (rows >= count)).any():
        raise PolicyError(f"the policy named a {what} that is not among the snapshot's {count}")
    return rows
