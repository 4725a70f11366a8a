"""One update, without storing it: calibrate, then run the policy. `evaluate` shares it."""

from dataclasses import replace
from typing import NamedTuple

from stillme.calibration import calibrate, changes
from stillme.matching.calibration import Calibration
from stillme.matching.protocol import State
from stillme.policies.checks import check_proposal
from stillme.policies.protocol import Policy, Proposal, Snapshot


class Plan(NamedTuple):
    calibration: Calibration
    proposal: Proposal
    notes: tuple[str, ...] = ()  # what the calibration changed


def plan_update(
    policy: Policy, snapshot: Snapshot, state: State, *, calibrated: bool = True
) -> Plan:
    old = new = snapshot.calibration
    faces, rate = snapshot.holdings, snapshot.false_accept_rate
    notes: tuple[str, ...] = ()
    if calibrated:
        new = calibrate(old, faces, snapshot.sightings, rate, snapshot.population)
    if new is not old:
        new = new.with_arrays(new.as_arrays())  # as it will be once stored
        profiles = snapshot.scorer.summarise(faces.of(snapshot.population.sampled)[0])
        before, after = (snapshot.scorer.matcher(profiles, each) for each in (old, new))
        notes = tuple(changes(old, new, (before, after), rate))
    proposal = policy.update(replace(snapshot, calibration=new), state)
    check_proposal(snapshot, proposal, policy.capped)
    return Plan(new, proposal, notes)
