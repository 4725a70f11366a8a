from dataclasses import replace

import numpy as np
import pytest

from stillme import Gallery, Visit, errors
from stillme.store import sightings
from tests.support.liveness import live_photo, printed_photo, stand_in_model


@pytest.fixture
def door(models, orl, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", str(stand_in_model(tmp_path)))
    with Gallery(":memory:") as gallery:
        gallery.enroll("Ada", orl(1, 1))
        yield gallery


def test_each_setting_and_default(door, orl):
    photos = live_photo(orl(1, 3)), printed_photo(orl(1, 3)), orl(1, 3)
    faces = [door.faces(photo) for photo in photos]

    def answers(**how):
        matches = [door.verify("Ada", face, source="door", learn=False, **how) for face in faces]
        return [(match.live, match.refusal) for match in matches]

    checked = [(True, None), (False, "not live"), (None, None)]
    assert answers() == [(None, None)] * 3
    assert answers(from_camera=True) == checked
    door.set_source("door", url="rtsp://door.invalid/")
    assert answers() == checked
    door.set_source("door", liveness="require")
    assert answers() == [*checked[:2], (None, "liveness unknown")]
    door.set_source("door", liveness="off")
    assert answers(from_camera=True) == [(None, None)] * 3


def test_a_print_is_shown_but_teaches_nothing(door, orl):
    prints = [printed_photo(orl(1, n)) for n in (3, 4)]
    (match,) = door.identify(Visit(prints), source="door", from_camera=True)
    (event,) = door.events()
    assert not match and match.score > match.threshold
    assert (event.person, event.about, event.live, event.has_picture) == (None, "Ada", False, True)
    with door._db.store.read() as tx:
        assert len(sightings.buffer(tx)) == 0  # all that calibration and the policy are given
    with pytest.raises(errors.NotLiveError):
        door.confirm(match.sighting, "Ada")
    with pytest.raises(errors.NotLiveError):
        door.enroll_sighting("Ada", match.sighting)
    with pytest.raises(errors.ConflictError):
        door.vouch(match.sighting, "Ada")
    door.forget("Ada")
    assert door.sightings() == []


def test_a_setting_made_by_another_process_holds_for_the_very_next_photo(door, orl, tmp_path):
    door.backup(path := tmp_path / "g.db")
    with Gallery(path) as serving, Gallery(path) as other:
        assert serving.verify("Ada", printed_photo(orl(1, 3)), source="door")
        other.set_source("door", liveness="check")
        assert serving.verify("Ada", printed_photo(orl(1, 3)), source="door").live is False


def test_a_missing_model_is_an_error_and_never_a_pass(door, orl, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", str(tmp_path / "missing.onnx"))
    with pytest.raises(errors.ModelError):
        door.verify("Ada", live_photo(orl(1, 3)), from_camera=True)
    assert door.events() == []


def test_a_face_that_the_model_doubts_passes_but_is_not_learned(door, orl):
    (face,) = door.faces(live_photo(orl(1, 3)))
    doubted = replace(face, surroundings=np.full((80, 80, 3), (0, 0, 12), np.uint8))
    matches = [door.verify("Ada", each, from_camera=True) for each in (face, doubted)]
    assert [(bool(match), match.live) for match in matches] == [(True, True), (True, None)]
    with door._db.store.read() as tx:
        assert sightings.buffer(tx).learnable.tolist() == [True, False]


def test_the_photo_on_a_badge_does_not_take_the_name_from_its_wearer(door, orl):
    faces = door.faces(printed_photo(orl(1, 1))) + door.faces(live_photo(orl(1, 3)))
    badge, wearer = door.identify(faces, from_camera=True)
    assert badge.score > wearer.score and (badge.refusal, wearer.person) == ("not live", "Ada")
