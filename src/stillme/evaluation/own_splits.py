"""The `own` protocol: each `split` column of the set is one run."""

import numpy as np

from stillme.errors import InputError
from stillme.evaluation.faces import FaceSet
from stillme.evaluation.options import MAX_BATCHES, Options
from stillme.evaluation.protocols import Split, TooFewPhotosError, claims, owners
from stillme.matching.protocol import NOBODY
from stillme.records import Integers
from stillme.vision.datasets.dataset import Dataset, plain_heading, without_zero_decimals

# A sample's part in a run. Batches to learn from are numbered from 1.
ENROL, TEST, UNUSED = 0, -1, -2
_WORDS = {"enrol": ENROL, "enroll": ENROL, "test": TEST, "": UNUSED}


def read_parts(dataset: Dataset) -> dict[str, Integers]:
    """For each split column, in order of number, every sample's part."""

    def part(heading: str, row: int, cell: str) -> int:
        word = without_zero_decimals(cell.strip().casefold())
        if word in _WORDS:
            return _WORDS[word]
        if word.isdecimal() and len(word) < 10:
            return int(word)
        raise InputError(
            f"{heading} is {cell!r} for {dataset.label(row)}: write enrol, a batch's number or "
            "test, or leave it empty"
        )

    if not dataset.splits:
        raise InputError(
            "the own protocol needs a list with a `split` column, or an .npz with a `split` array"
        )
    headings = sorted(dataset.splits, key=lambda heading: plain_heading(heading).zfill(20))
    return {
        heading: np.array([part(heading, *each) for each in enumerate(dataset.splits[heading])])
        for heading in headings
    }


def own_splits(faces: FaceSet, p: int, options: Options) -> list[Split]:
    splits = [
        _split(faces, heading, parts[faces.sample], p, run, options)
        for run, (heading, parts) in enumerate(read_parts(faces.dataset).items())
    ]
    if len({(len(split.batches), split.counted) for split in splits}) > 1:
        raise TooFewPhotosError(
            "all splits need the same number of batches with a usable face, and either all or "
            "none a test set"
        )
    return splits


def _split(faces: FaceSet, name: str, parts: Integers, p: int, run: int, options: Options) -> Split:
    enrolled = np.flatnonzero(parts == ENROL)
    enrolled = enrolled[np.argsort(faces.person[enrolled], kind="stable")]
    members, counts = np.unique(faces.person[enrolled], return_counts=True)
    if not len(members):
        raise TooFewPhotosError(f"{name} marks no usable face as enrol")
    if counts.max() > p:
        raise TooFewPhotosError(
            f"{name} enrols {counts.max()} faces of {faces.reading.names[members[counts.argmax()]]}"
            f", but p is {p}: enrol fewer, or raise p"
        )
    numbers = np.unique(parts[parts > ENROL]).tolist()
    if len(numbers) > MAX_BATCHES:
        raise InputError(f"{name} has {len(numbers):,} batches; the limit is {MAX_BATCHES}")
    in_order = np.argsort(faces.order, kind="stable")
    batches = [in_order[parts[in_order] == number] for number in numbers]
    if len(test := np.flatnonzero(parts == TEST)):
        tests, counted = [test] * (len(batches) + 1), range(len(batches), len(batches) + 1)
        method = f"Batches learned: {len(batches)}. The test set is scored after each."
    else:
        tests, batches, counted = batches, batches[:-1], range(1, len(batches))
        method = f"Each of {len(tests)} batches is scored, then learned; all but the first count."
    if not batches:
        raise TooFewPhotosError(f"{name} needs a batch and a test set, or two batches")

    owner = owners(faces, members)
    for number, probes in enumerate(tests):
        place = f"{name}: " + ("the test set" if len(test) else f"batch {numbers[number]}")
        if (owner[probes] == NOBODY).all():
            raise TooFewPhotosError(f"{place} has no usable face of an enrolled person")
        if len(members) == 1 and (owner[probes] != NOBODY).all():
            raise TooFewPhotosError(f"{place} needs a stranger, as only one person is enrolled")
    rng = np.random.default_rng([options.seed, run])
    claimed = claims(owner, len(members), options.false_claims, rng)
    method = f"The splits are the set's own. {method}"
    return Split(
        members, enrolled, batches, tests, counted, owner, claimed, faces.learnable, method
    )
