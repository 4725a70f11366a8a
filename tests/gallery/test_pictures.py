"""Whatever is learned or held for review has a picture, and a plain stranger has none."""

import time
from dataclasses import replace

import numpy as np
import pytest

from stillme import Face, Gallery


def seen_before_enrolment(gallery, crowd, pictured=True):
    """Ada comes as a stranger, so her sightings are good but their pictures are not kept."""
    crowd.enroll(gallery, "Ben")
    for _ in range(6):
        face = crowd.face("Ada") if pictured else Face(crowd.vector("Ada"))
        gallery.identify(face, at=crowd.later(), source="door")
    crowd.enroll(gallery, "Ada")


@pytest.mark.parametrize("review_only", [False, True])
def test_a_sighting_whose_picture_was_not_kept_is_neither_learned_nor_held(
    gallery, crowd, review_only
):
    gallery.configure(review_only=review_only)
    seen_before_enrolment(gallery, crowd)
    assert not any(sighting.has_crop for sighting in gallery.sightings())
    crowd.visit(gallery, "Ada", times=2, source="door")
    update = gallery.update()
    assert update.held if review_only else update.learned
    assert all(each.has_crop for each in gallery.templates("Ada") + gallery.review())


@pytest.mark.parametrize(("keep_crops", "pictured"), [(False, True), (True, False)])
def test_where_there_never_is_a_picture_it_is_learned_all_the_same(crowd, keep_crops, pictured):
    with Gallery(":memory:", keep_crops=keep_crops) as gallery:
        seen_before_enrolment(gallery, crowd, pictured)
        assert gallery.update().learned


def test_a_held_sighting_keeps_the_picture_that_its_source_would_drop(gallery, crowd, monkeypatch):
    gallery.configure(review_only=True)
    gallery.set_source("door", stranger_minutes=10)
    seen_before_enrolment(gallery, crowd)
    held = {change.sighting for change in gallery.update().held}
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    gallery.sweep()
    assert {sighting.id for sighting in gallery.sightings() if sighting.has_crop} == held != set()
    gallery.configure(review_only=False)
    crowd.visit(gallery, "Ada", source="door")
    gallery.update()
    assert all(template.has_crop for template in gallery.templates("Ada"))


def test_the_less_alike_a_stranger_the_sooner_their_picture_goes(crowd, monkeypatch):
    gallery, (member, other) = (
        Gallery(":memory:"),
        np.linalg.qr(np.random.default_rng(0).normal(size=(128, 2)))[0].T,
    )
    gallery.enroll("Ada", member)
    for cosine in np.linspace(0, 0.38, 39):
        vector = cosine * member + (1 - cosine**2) ** 0.5 * other
        assert not gallery.identify(replace(crowd.face("Di"), vector=vector))[0]

    def pictured():
        return sum(sighting.has_crop for sighting in gallery.sightings())

    at_first, later = pictured(), time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    gallery.sweep()
    assert 0 < pictured() < at_first < 39
