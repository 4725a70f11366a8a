"""Deciding from the track so far."""

from itertools import chain

import numpy as np
import pytest
from PIL import ImageFilter

from stillme import Gallery
from stillme.jobs.video import watch
from stillme.jobs.video.attempts import Attempt
from stillme.jobs.video.deciding import Decider, share
from stillme.jobs.video.views import Choice
from stillme.matching.vectors import unit
from stillme.records import Face
from tests.support.photos import portrait
from tests.support.videos import ADA, STILL, STRANGER, clip, names, walking, write_video

RATE, LENGTH = 0.05, 128


def poor(vector):
    return Face(vector, quality=0.5)


def stay(decider, vectors, attempt=None, *, leaves=True):
    """A vector for each half second. Gives (seconds until it came, event)."""
    attempt, events = attempt or Attempt(0), []
    for spell, vector in enumerate(vectors):
        offset = 0.3 + spell / 2
        attempt.add(Choice(poor(vector), 0.8, offset, 1e9 + offset), offset)
        events += [(offset, event) for event in decider(attempt.look(9))]
    last = attempt.look(9, last=True) if leaves else []
    return events + [(np.inf, event) for event in decider(last)]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def members(random):
    return unit(random.normal(size=(30, LENGTH)).astype(np.float32))


@pytest.fixture
def gallery(models, members):
    with Gallery(":memory:", false_accept_rate=RATE) as opened:
        for number, vector in enumerate(members):
            opened.enroll(str(number), vector)
        yield opened


@pytest.fixture
def decider(gallery):
    return Decider(gallery, "door", learn=True, false_accept_rate=None)


def like(vector, cosine, random):
    other = random.normal(size=LENGTH)
    other -= (other @ vector) * vector
    return (cosine * vector + (1 - cosine**2) ** 0.5 * other / np.linalg.norm(other)).astype("f")


def test_the_shares_add_up_to_the_rate_however_long_the_stay():
    for looks in (0, 1, 7, 5000):
        spent = sum(share(earlier, last=False) for earlier in range(looks))
        assert spent + share(looks, last=True) == pytest.approx(1)


def test_lingering_gives_a_stranger_no_better_chance(gallery, random):
    """The worst case: a stranger whose every look is like a new face."""
    decider, named = Decider(gallery, "door", learn=False, false_accept_rate=None), []
    for vectors in random.normal(size=(40, 40, LENGTH)).astype(np.float32):
        attempt, events = Attempt(0), []
        for vector in vectors:
            attempt.begin_part(0)
            events += stay(decider, [vector], attempt, leaves=False)
        named.append(bool(events))
    assert np.mean(named) <= RATE


@pytest.mark.parametrize("asked", [None, RATE / 10])
def test_the_parts_of_an_attempt_share_one_rate(gallery, members, random, monkeypatch, asked):
    rates, identify = [], gallery.identify

    def noting(sample, **options):
        rates.extend([] if "request_id" in options else [options["false_accept_rate"]])
        return identify(sample, **options)

    monkeypatch.setattr(gallery, "identify", noting)
    decider, attempt = Decider(gallery, "door", learn=True, false_accept_rate=asked), Attempt(0)
    for part in range(4):
        attempt.begin_part(0)
        stay(decider, [like(members[0], 0, random)] * 4, attempt, leaves=part == 3)
    assert len(rates) > 8
    assert sum(rates) == pytest.approx(asked or RATE)
    assert len(gallery.events()) == 1


def test_a_clear_face_is_named_at_once_and_only_once(gallery, decider, members, random):
    ((after, event),) = stay(decider, [like(members[3], 0.7, random) for _ in range(20)])
    assert (after, event.match.person) == (0.3, "3")
    assert len(gallery.sightings()) == len(gallery.events()) == 1


@pytest.mark.parametrize(("spells", "unknown"), [(1, 0), (3, 1)])
def test_one_poor_glimpse_after_a_name_is_no_stranger(decider, members, random, spells, unknown):
    attempt = Attempt(0)
    assert stay(decider, [members[3]], attempt, leaves=False)
    attempt.begin_part(0)
    assert len(stay(decider, [like(members[3], 0, random)] * spells, attempt)) == unknown


@pytest.mark.parametrize(
    ("frames", "confidence", "looks"), [(3, 0.8, 0), (4, 0.8, 1), (1, 0.92, 1)]
)
def test_a_doubtful_detection_must_last_to_make_a_track(members, frames, confidence, looks):
    attempt = Attempt(0)
    attempt.add(Choice(Face(members[0], confidence=confidence), 0.3, 0, 0), 0)
    assert len(attempt.look(frames, last=True)) == looks


def test_a_sources_own_rate_is_what_its_looks_share(gallery, decider, members):
    ((_, usual),) = stay(decider, [members[3]])
    gallery.set_source("door", false_accept_rate=RATE / 100)
    ((_, strict),) = stay(decider, [members[3]])
    (whole,) = gallery.identify(poor(members[3]), source="door", learn=False)
    assert usual.match.threshold < whole.threshold < strict.match.threshold


def test_a_doubtful_face_is_named_soon_after_it_clears(gallery, decider, members, random):
    masked = like(members[3], 0.15, random)
    clear = unit(masked + members[3])
    ((after, event),) = stay(
        decider, [like(face, 0.99, random) for face in [masked] * 120 + [clear] * 20]
    )
    assert event.match.person == "3"
    assert 60 < after < 65  # 2.5 s to become the majority, and as long until a look
    assert len(gallery.sightings()) == len(gallery.events()) == 1


def test_frames_that_fail_alone_pass_together(gallery, decider, members, random):
    shared = like(members[3], 0, random)
    frames = [
        0.29 * members[3] + 0.5 * shared + 0.82 * like(members[3], 0, random) for _ in range(30)
    ]
    frames = [f for f in frames if not gallery.identify(poor(f), learn=False)[0]][:8]
    ((_, event),) = stay(decider, frames)
    assert event.match.person == "3"


def test_poor_frames_do_not_outvote_a_good_one(decider, members, random):
    attempt, murk = Attempt(0), like(members[3], 0, random)
    for spell in range(7):
        attempt.add(Choice(Face(murk), 0.2, spell / 2, 1e9), spell / 2)
    attempt.add(Choice(Face(members[3]), 0.8, 4, 1e9), 4)
    assert names(decider(attempt.look(9))) == ["3"]


def test_a_later_part_with_the_same_name_is_no_second_event(decider, members):
    attempt, found = Attempt(0), []
    for member in (3, 3, 4):
        attempt.begin_part(0)
        found += names(
            event for _, event in stay(decider, [members[member]], attempt, leaves=False)
        )
    assert found == ["3", "4"]


def test_an_operators_threshold_holds_for_the_first_look(gallery, decider, members, random):
    gallery.configure(threshold=0.2, force=True)
    ((after, event),) = stay(decider, [like(members[3], 0.24, random)] * 4)
    assert (after, event.match.threshold) == (0.3, 0.2)


def test_a_name_goes_to_one_of_the_faces_that_are_decided_together(home, tmp_path):
    twins = clip(0.6, walking(ADA, *[(20, 30)] * 2), walking(ADA, *[(340, 170)] * 2))
    found = names(watch(home, write_video(tmp_path / "twins.mp4", twins)))
    assert sorted(found, key=str) == ["Ada", None]


@pytest.mark.parametrize(("person", "name"), [(ADA, "Ada"), (STRANGER, None)])
def test_a_face_that_is_blurred_for_long_is_still_one_visit(home, tmp_path, person, name):
    blurred = portrait(person, 2, 130).filter(ImageFilter.GaussianBlur(5))
    pictures = chain(clip(7, (blurred, *STILL)), clip(1, walking(person, *STILL)))
    (event,) = watch(home, write_video(tmp_path / "fog.mp4", pictures), rate=3)
    assert event.match.person == name
    assert event.offset >= 7
    assert len(home.sightings()) == len(home.events()) == 1
