"""Trying another model on a gallery's stored faces, beside the present one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillme.gallery.enrolment import Enrolling
from stillme.gallery.opening import Opening
from stillme.gallery.recognition import Recognising
from stillme.gallery.setup import Setup
from stillme.records import Comparison, Face, Floats, Mask
from stillme.store import Transaction, faces, people, sightings

_PEOPLE, _ENROLLED_EACH, _TRIED = 200, 3, 600  # the most that are embedded for a comparison
_CLEAR_SHARE = 0.1  # of the faces tried, by which one model must be worse


class Labelled(NamedTuple):
    person: str
    face: Face  # with its crop, and the present model's vector
    enrol: bool  # or else to be named


class _Scratch(Opening, Enrolling, Recognising):
    pass


def labelled_faces(tx: Transaction) -> list[Labelled]:
    """Up to half of each person's enrolled faces are to enrol. The others and visits, to name."""
    everybody = people.all_ids(tx)
    chosen, found = everybody[:: len(everybody) // _PEOPLE + 1], []
    for person in chosen:
        theirs = [face for face in faces.describe(tx, person_id=person) if face.has_crop]
        enrolled = [face for face in theirs if not face.learned]
        known, room = (
            enrolled[: min((len(enrolled) + 1) // 2, _ENROLLED_EACH)],
            _TRIED // len(chosen),
        )
        others = [face for face in theirs if face not in known][-room:]
        stored = [faces.load(tx, face.id, face.origin) for face in known + others]
        visits = sightings.pictured(tx, person, room - len(others))
        stored += sightings.as_faces(tx, visits, "learned").values()
        found += [
            Labelled(str(person), face.as_face(), place < len(known))
            for place, face in enumerate(stored if known else ())
            if face.crop
        ]
    return found


def compare(
    sample: list[Labelled], old: Setup, new: Setup, embed: Callable[[Sequence[bytes]], Floats]
) -> Comparison:
    if all(each.enrol for each in sample):
        return Comparison(0, 0, 0, 0, 0, False)
    vectors = embed([each.face.crop or b"" for each in sample])
    moved = [
        each._replace(face=replace(each.face, vector=vector))
        for each, vector in zip(sample, vectors, strict=True)
    ]
    (named, misnamed), (named_after, misnamed_after) = _outcomes(old, sample), _outcomes(new, moved)
    worse = _clearly_more(~named_after, ~named) or _clearly_more(misnamed_after, misnamed)
    return Comparison(
        faces=len(named),
        named_before=int(named.sum()),
        named_after=int(named_after.sum()),
        misnamed_before=int(misnamed.sum()),
        misnamed_after=int(misnamed_after.sum()),
        clear_loss=worse,
    )


def _outcomes(setup: Setup, sample: list[Labelled]) -> NDArray[np.bool_]:
    """Which faces a new gallery of this model names rightly, and which wrongly."""
    settings: dict[str, Any] = vars(setup.settings) | {"policy": setup.policy}
    with _Scratch(":memory:", key="", force=True, **settings) as scratch:
        scratch.enroll_many([(each.person, each.face) for each in sample if each.enrol], force=True)
        answers = [
            (scratch.identify(each.face, learn=False)[0].person, each.person)
            for each in sample
            if not each.enrol
        ]
    return np.array([(given == true, given not in (None, true)) for given, true in answers]).T


def _clearly_more(errors: Mask, than: Mask) -> bool:
    """By a share that matters, and by two standard deviations of a sign test.

    A small gallery cannot give that many, so there half of its faces are enough.
    """
    excess, differing = int(errors.sum()) - int(than.sum()), int((errors != than).sum())
    significant = excess**2 >= 4 * differing or excess >= max(len(errors) / 2, 2)
    return excess > _CLEAR_SHARE * len(errors) and significant
