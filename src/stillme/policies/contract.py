"""The contract suite: what a gallery relies on from any policy. It needs no test framework."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stillme.errors import PolicyError
from stillme.matching.protocol import NOBODY, Columns, State
from stillme.matching.vectors import unit
from stillme.policies import require_policy
from stillme.policies.checks import check_proposal
from stillme.policies.protocol import Hold, Learn, Move, Policy, Proposal, Snapshot
from stillme.policies.rehearsal import Rehearsal
from stillme.policies.updating import plan_update
from stillme.records import ImpostorTable, Settings

ROUNDS = 4
STRANGERS = 3


class Scenario(NamedTuple):
    name: str
    people: int = 6
    cap: int = 4
    enrolled: int = 1
    visits: int = 3  # of each person and stranger, in each round
    length: int = 64
    noise: float = 0.5
    has_table: bool = True


SCENARIOS = (
    Scenario("an ordinary site"),
    Scenario("one person", people=1),
    Scenario("one template a person", cap=1),
    Scenario("a full gallery", enrolled=4),
    Scenario("no sightings", visits=0),
    Scenario("a busy site", people=3, cap=6, visits=25),
    Scenario("identical frames", noise=0),
    Scenario("an external model", people=30, enrolled=3, has_table=False),
    Scenario("one person and an external model", people=1, has_table=False),
    Scenario("short vectors", length=3),
    Scenario("long vectors", people=3, length=3000),
)


def check_policy(policy: Policy, *, seed: int = 0) -> None:
    """Run a policy on synthetic galleries; raise `PolicyError` for the first rule it breaks.

    It must keep its cap, leave everybody a template, learn only what `Snapshot.permits`, give
    reasons, leave its input alone, answer the same input alike, and keep a state of plain arrays.

    >>> from stillme.policies import find_policy
    >>> check_policy(find_policy("mdist"))
    """
    require_policy(policy)
    for scenario in SCENARIOS:
        try:
            for rehearsal, snapshot in _rounds(policy, scenario, np.random.default_rng(seed)):
                _check_round(policy, rehearsal, snapshot)
        except Exception as error:
            cause = error if isinstance(error, PolicyError) else repr(error)
            raise PolicyError(f"{policy.name}, with {scenario.name}: {cause}") from error


def _rounds(
    policy: Policy, scenario: Scenario, rng: np.random.Generator
) -> Iterator[tuple[Rehearsal, Snapshot]]:
    people, length = scenario.people, scenario.length
    members = np.repeat(np.arange(people), scenario.enrolled)
    visitors = np.repeat(np.arange(people + STRANGERS), scenario.visits)
    who = np.concatenate([members, *(rng.permutation(visitors) for _ in range(ROUNDS))])
    vectors = rng.normal(size=(people + STRANGERS, length))[who]
    vectors = (vectors + scenario.noise * rng.normal(size=vectors.shape)).astype(np.float32)
    ids, ones = np.arange(len(who)), np.ones(len(who), np.float32)
    pool = Columns(ids, unit(vectors), ones, ones, 1.7e9 + 7200.0 * ids)
    shades = rng.integers(1, 256, len(who))

    rehearsal = Rehearsal(
        policy,
        policy.scorer,
        pool,
        Settings(max_templates=scenario.cap),
        _table(length) if scenario.has_table else None,
        picture=lambda face: np.full((16, 16), shades[face], np.uint8),
    )
    rehearsal.enroll(ids[: len(members)], members)
    excluded: set[tuple[int, int]] = set()
    for faces in np.split(ids[len(members) :], ROUNDS):
        kind, claims = rng.random(len(faces)), rng.integers(people, size=len(faces))
        claims = np.where((kind < 0.4) & (who[faces] < people), who[faces], claims)
        claims[kind > 0.5] = NOBODY
        rehearsal.see(faces, claims, rng.random(len(faces)) > 0.15, ("", "door")[rng.choice(2)])
        rejected = faces[(rng.random(len(faces)) < 0.15) & (who[faces] < people)]
        excluded.update(
            zip((rejected - len(members)).tolist(), who[rejected].tolist(), strict=True)
        )
        yield rehearsal, replace(rehearsal.snapshot(), excluded=frozenset(excluded))


def _table(length: int) -> ImpostorTable:
    """Random directions, whose cosines are about normal."""
    deviation, deviates = length**-0.5, (0, 1.29, 2.33, 3.1, 3.72, 4.27)
    scores = tuple(float(np.tanh(1.1 * z * deviation)) for z in deviates)
    return ImpostorTable((0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-5), scores, 0.0, deviation)


def _check_round(policy: Policy, rehearsal: Rehearsal, snapshot: Snapshot) -> None:
    inputs = (vars(snapshot.holdings), vars(snapshot.sightings), rehearsal.state)
    before = [_frozen(arrays) for arrays in inputs]
    plan = plan_update(policy, snapshot, rehearsal.state)
    snapshot, proposal = replace(snapshot, calibration=plan.calibration), plan.proposal
    _require(before == [_frozen(arrays) for arrays in inputs], "it changed its input")
    again = policy.update(snapshot, rehearsal.state)
    _require(_content(proposal) == _content(again), "the same input gave two answers")
    steps: tuple[Learn | Move | Hold, ...]
    steps = (*proposal.learn, *proposal.drop, *proposal.restore, *proposal.hold)
    _require(all(step.reason for step in steps), "a change has no reason")

    rebuilt = policy.rebuild(snapshot)
    check_proposal(snapshot, policy.update(snapshot, rebuilt), policy.capped)
    for array in (*proposal.state.values(), *rebuilt.values()):
        plain = isinstance(array, np.ndarray) and array.dtype.kind in "biufU"
        _require(plain, "its state holds something other than arrays of numbers or text")

    rehearsal.apply(plan)
    probes, holdings = rehearsal.pool.vectors[-5:], rehearsal.holdings
    matcher = rehearsal.matcher()
    scores = matcher.scores(probes)
    _require(scores.shape == (len(probes), holdings.people), "scores are not probes × people")
    _require(np.isfinite(scores).all(), "a score is not finite")
    _require(not np.isnan(matcher.threshold(0.001).value), "the threshold is not a number")

    faces = holdings.take(holdings.person == 0)
    required = (np.arange(len(faces)) == len(faces) - 1) & faces.supervised
    for cap in (1, snapshot.max_templates):
        chosen = policy.choose(faces, cap, required)
        _require(1 <= chosen.sum() <= cap, f"it chose {chosen.sum()} faces under a cap of {cap}")
        _require(chosen[required].all(), "it left out the face that it had to choose")


def _frozen(arrays: State) -> dict[str, bytes]:
    return {name: np.asarray(array).tobytes() for name, array in arrays.items()}


def _content(proposal: Proposal) -> object:
    learn = [
        (*s[:3], *s[4:], None if s.vector is None else s.vector.tobytes()) for s in proposal.learn
    ]
    return learn, proposal.drop, proposal.restore, proposal.hold, _frozen(proposal.state)


def _require(kept: bool | np.bool_, broken: str) -> None:
    if not kept:
        raise PolicyError(broken)
