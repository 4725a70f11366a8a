"""Enrol, let people come and go, update, and count the errors on photos that taught nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from PIL import Image

from stillme.gallery import Gallery
from stillme.jobs.demo.camera import CHEAP, MILDER, through_cheap_camera
from stillme.jobs.demo.model import DemoModel
from stillme.jobs.reading import Reading
from stillme.records import Face
from stillme.vision.bulk import Progress
from stillme.vision.orl import PEOPLE, orl_photo

_MEMBERS = 30  # the other people are strangers
_ENROLLED_PHOTO, _VISIT_PHOTOS, _TEST_PHOTOS = 1, (2, 3, 4, 5, 6, 7), (8, 9, 10)
_PASSES = 2  # of each test photo through the camera
_SOURCE = "door"
EQUAL_RATE = 0.001  # of false claims, at which thresholds are made comparable


@dataclass(frozen=True)
class Share:
    cases: int
    out_of: int


@dataclass(frozen=True)
class Errors:
    """The first four are decisions at the gallery's own thresholds."""

    members_refused: Share  # by `verify`
    false_claims_accepted: Share  # a face as anybody but its owner
    members_not_named: Share  # by `identify`, or named wrongly
    strangers_named: Share
    members_refused_at_equal_rate: Share
    templates_a_person: float


@dataclass(frozen=True)
class Demo:
    model: DemoModel
    policy: str
    members: int
    strangers: int
    days: int
    sightings: int
    before: Errors
    after: Errors
    impostors_learned: Share  # of the learned templates


class _Seen(NamedTuple):
    name: str
    day: int
    face: Face | None


def run_demo(model: DemoModel, *, seed: int = 0, progress: Progress | None = None) -> Demo:
    """The gallery is never told who a visitor is. The seed picks the members and the noise."""
    random = np.random.default_rng(seed)
    everybody = (random.permutation(PEOPLE) + 1).tolist()
    days = len(_VISIT_PHOTOS)
    with Gallery(":memory:", model=model.name, cropped=model.cropped, key="") as gallery:
        gallery.enroll_many(
            (_name(person), orl_photo(person, _ENROLLED_PHOTO)) for person in everybody[:_MEMBERS]
        )
        photos = _VISIT_PHOTOS + _TEST_PHOTOS * _PASSES
        seen = _film(gallery, everybody, photos, random, progress)
        tests = [each for each in seen if each.day >= days]
        before = _errors(gallery, tests)
        shown = _visit(gallery, [each for each in seen if each.day < days], days)
        names = gallery.names
        learned = [t for name in names for t in gallery.templates(name) if t.learned]
        return Demo(
            model=model,
            policy=gallery.settings.policy,
            members=len(names),
            strangers=PEOPLE - len(names),
            days=days,
            sightings=len(shown),
            before=before,
            after=_errors(gallery, tests),
            impostors_learned=_share(shown.get(t.sighting) != t.person for t in learned),
        )


def _name(person: int) -> str:
    return f"person {person}"


def _film(
    gallery: Gallery,
    people: list[int],
    photos: tuple[int, ...],
    random: np.random.Generator,
    progress: Progress | None,
) -> list[_Seen]:
    """Everybody passes the camera once a day."""
    passes = [(person, day) for day in range(len(photos)) for person in people]
    reading, frames = Reading(gallery), []
    camera = MILDER if reading.model.recipe.kind == "bsif" else CHEAP
    for person, day in passes:
        with Image.open(orl_photo(person, photos[day])) as photo:
            frames.append(through_cheap_camera(photo, random, camera))
    found = reading.photos(frames, limit=1, progress=progress)
    return [
        _Seen(_name(person), day, faces[0] if isinstance(faces, list) and faces else None)
        for (person, day), faces in zip(passes, found, strict=True)
    ]


def _visit(gallery: Gallery, visits: list[_Seen], days: int) -> dict[int | None, str]:
    """Update every evening. Returns whom each sighting really showed."""
    start, shown = datetime.now(UTC) - timedelta(days=days), {}
    for day in range(days):
        for number, (name, _, face) in enumerate(each for each in visits if each.day == day):
            at = start + timedelta(days=day, minutes=10 * number)
            for match in gallery.identify([face] if face else [], at=at, source=_SOURCE):
                shown[match.sighting] = name
        gallery.update()
    return shown


def _errors(gallery: Gallery, tests: list[_Seen]) -> Errors:
    """A face that the detector missed matches nobody."""
    names, status = gallery.names, gallery.status()
    faces = [each.face for each in tests if each.face]
    scores = np.full((len(tests), len(names)), -np.inf)
    scores[[each.face is not None for each in tests]] = gallery.scores(faces, source=_SOURCE)
    own = np.array([[each.name == name for name in names] for each in tests])
    threshold = gallery.verify(names[0], faces[0], source=_SOURCE, learn=False).threshold
    equal = np.quantile(scores[~own], 1 - EQUAL_RATE, method="higher")
    answers = [
        (name, face and gallery.identify(face, source=_SOURCE, learn=False)[0].person)
        for name, _, face in tests
    ]
    return Errors(
        members_refused=_share(scores[own] <= threshold),
        false_claims_accepted=_share(scores[~own] > threshold),
        members_not_named=_share(answer != name for name, answer in answers if name in names),
        strangers_named=_share(bool(answer) for name, answer in answers if name not in names),
        members_refused_at_equal_rate=_share(scores[own] <= equal),
        templates_a_person=status.templates / status.people,
    )


def _share(outcomes: Iterable[object]) -> Share:
    truths = [bool(outcome) for outcome in outcomes]
    return Share(sum(truths), len(truths))
