"""How a set of faces is split into enrolment, batches to learn from and batches to test on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError
from stillme.evaluation.faces import FaceSet
from stillme.evaluation.options import Options
from stillme.matching.protocol import NOBODY
from stillme.policies.classification import groups
from stillme.records import Integers, Mask

WARM_UP = 3  # the drift protocol does not count the first batch in so many
START = 1_700_000_000.0
BATCH_SECONDS = 4 * 86_400


class TooFewPhotosError(InputError):
    """A set cannot fill a protocol's batches."""


@dataclass(frozen=True)
class Split:
    """One run. Faces are rows of the set; `tests[n]` is scored after n updates."""

    members: Integers  # the set's person for each person of the gallery
    enrolled: Integers
    batches: list[Integers]
    tests: list[Integers]
    counted: range  # the tests that make up the run's result
    owner: Integers  # for each face, its member, or NOBODY
    claimed: Integers  # for each face, the member that it would claim to be
    learnable: Mask
    method: str  # in words, for the report

    @property
    def faces(self) -> Integers:
        return np.unique(np.concatenate([self.enrolled, *self.batches, *self.tests]))

    def times(self) -> NDArray[np.float64]:
        """Each batch is spread over four days, in its order."""
        times = np.full(len(self.owner), START - BATCH_SECONDS)
        for number, batch in enumerate(self.batches):
            times[batch] = START + np.round(
                (number + np.arange(len(batch)) / len(batch)) * BATCH_SECONDS
            )
        return times


def draw(faces: FaceSet, protocol: str, p: int, run: int, options: Options) -> Split:
    """The same for every policy, and for every model that finds the same faces."""
    rng = np.random.default_rng([options.seed, run])
    return _paper(faces, p, options, rng) if protocol == "paper" else _drift(faces, options, rng)


def _paper(faces: FaceSet, p: int, options: Options, rng: np.random.Generator) -> Split:
    """Batches of p photos a person: the first is enrolled, and the last is the test."""
    learned = options.batches
    least = (learned + 2) * p
    members = _eligible(faces, least, f"the paper protocol with p = {p}")
    photos = np.array([rng.permutation(np.flatnonzero(faces.person == m))[:least] for m in members])
    if options.ordered:
        photos = np.take_along_axis(photos, faces.order[photos].argsort(1, kind="stable"), 1)
    enrolled, *later = (part.ravel() for part in np.hsplit(photos, learned + 2))
    later = [rng.permutation(batch) for batch in later]
    owner = owners(faces, members)
    return Split(
        members,
        enrolled,
        batches=later[:-1],
        tests=later if options.test_next else later[-1:] * len(later),
        counted=range(learned, learned + 1),
        owner=owner,
        claimed=claims(owner, len(members), options.false_claims, rng),
        learnable=np.ones(len(owner), bool),
        method=f"Photos enrolled a person: {p}. Batches learned: {learned}. The test is on "
        + ("the next batch." if options.test_next else "one more batch."),
    )


def _drift(faces: FaceSet, options: Options, rng: np.random.Generator) -> Split:
    """One enrolled face, photos in order, and strangers. A batch is scored before it is learned."""
    count = options.batches + 1  # the last is only scored
    counted = range(max(count // WARM_UP, 1), count)
    eligible = rng.permutation(_eligible(faces, count + 1, "the drift protocol"))
    members = np.sort(eligible[: len(eligible) * 3 // 4])
    owner = owners(faces, members)
    in_order = np.lexsort((rng.random(len(owner)), faces.order, faces.person))
    enrolled, batch_of = [], np.full(len(owner), -1)
    for own in (in_order[rows] for rows in groups(faces.person[in_order])):
        if owner[own[0]] != NOBODY:
            enrolled.append(own[0])
            own = own[1:]
        if len(own) < count:
            batch_of[own] = np.sort(rng.choice(count, len(own), replace=False))
        else:
            batch_of[own] = np.arange(len(own)) * count // len(own)
    batches = [rng.permutation(np.flatnonzero(batch_of == number)) for number in range(count)]
    return Split(
        members,
        np.array(enrolled),
        batches=batches[:-1],
        tests=batches,
        counted=counted,
        owner=owner,
        claimed=claims(owner, len(members), options.false_claims, rng),
        learnable=faces.learnable,
        method=f"Each person is enrolled from one photo. {count} batches follow in order, each "
        f"scored before it is learned. Counting starts at batch {counted.start + 1}.",
    )


def _eligible(faces: FaceSet, least: int, protocol: str) -> Integers:
    counts = np.bincount(faces.person, minlength=2)
    if (counts >= least).sum() < 2:
        second, first = np.sort(counts)[-2:]
        raise TooFewPhotosError(
            f"{protocol} needs at least 2 people with {least} usable photos each; "
            f"the two with most have {first} and {second}"
        )
    return np.flatnonzero(counts >= least)


def owners(faces: FaceSet, members: Integers) -> Integers:
    member_of = np.full(len(faces.reading.names), NOBODY)
    member_of[members] = np.arange(len(members))
    return member_of[faces.person]


def claims(owner: Integers, people: int, false: float, rng: np.random.Generator) -> Integers:
    """Strangers claim anybody; a share of members' faces claim another member."""
    anybody = rng.integers(people, size=len(owner))
    another = (owner + 1 + rng.integers(max(people - 1, 1), size=len(owner))) % people
    claimed = np.where(rng.random(len(owner)) < false, another, owner)
    return np.where(owner == NOBODY, anybody, claimed)
