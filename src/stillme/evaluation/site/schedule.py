"""A site's members, who comes on which day, and which photos are kept back for tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stillme.evaluation.protocols import TooFewPhotosError, owners
from stillme.evaluation.site.footage import LEAST_PHOTOS, Footage
from stillme.evaluation.site.results import DAYS
from stillme.policies.classification import groups
from stillme.records import Integers, Mask

TESTED = 3  # one photo in so many is kept back
MEMBER_DAYS, REGULAR_DAYS = 6 / 7, 3 / 7  # the chance of a visit on any day
PASSERS_A_DAY = 0.5


@dataclass(frozen=True)
class Schedule:
    """One run's draw. Faces are rows of the footage."""

    enrolled: Integers  # a photo for each member
    visits: list[Integers]  # each day's frames, in order
    tests: Integers  # frames of photos that are neither enrolled nor seen
    owner: Integers  # for each face, its member, or NOBODY
    regular: Mask  # for each face, whether it is the regular stranger


def draw_schedule(footage: Footage, size: int, seed: int, run: int) -> Schedule:
    rng, faces = np.random.default_rng([seed, size, run]), footage.faces
    shown = np.isin(faces.sample, faces.sample[footage.is_frame])
    photos = np.flatnonzero(footage.is_photo & shown)
    eligible = np.flatnonzero(np.bincount(faces.person[photos]) >= LEAST_PHOTOS)
    if len(eligible) <= size:
        raise TooFewPhotosError(
            f"a site of {size} needs {size + 1} people with {LEAST_PHOTOS} usable photos each; "
            f"there are {len(eligible)}"
        )
    chosen = rng.choice(eligible, size + 1, replace=False)
    members, regular = np.sort(chosen[1:]), chosen[0]

    photos = photos[np.lexsort((rng.random(len(photos)), faces.order[photos]))]
    enrolled = np.array([photos[faces.person[photos] == member][0] for member in members])
    rest = np.setdiff1d(photos, enrolled)
    # Every third photo of a shuffled person, counted on through people who have only one.
    rest = rest[np.lexsort((rng.random(len(rest)), faces.person[rest]))]
    kept_back = (np.arange(len(rest)) + rng.integers(TESTED)) % TESTED == 0
    tests, seen = (
        np.flatnonzero(footage.is_frame & np.isin(faces.sample, faces.sample[rest[part]]))
        for part in (kept_back, ~kept_back)
    )

    seen = seen[np.argsort(faces.person[seen], kind="stable")]
    decks = {
        faces.person[seen[rows][0]]: _deal(seen[rows], rng) for rows in groups(faces.person[seen])
    }
    passers, visits = np.setdiff1d(list(decks), chosen), []
    for _ in range(DAYS):
        callers = [
            *members[rng.random(size) < MEMBER_DAYS],
            *[regular] * int(rng.random() < REGULAR_DAYS),
            *rng.choice(passers, rng.poisson(PASSERS_A_DAY) if len(passers) else 0),
        ]
        visits.append(rng.permutation(np.array([next(decks[who]) for who in callers], np.int64)))
    return Schedule(enrolled, visits, tests, owners(faces, members), faces.person == regular)


def _deal(frames: Integers, rng: np.random.Generator) -> Iterator[int]:
    """No frame is repeated until all have been shown."""
    while True:
        yield from rng.permutation(frames).tolist()
