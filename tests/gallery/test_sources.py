import io
import time
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from stillme import Gallery, errors
from stillme.records import LEASE_SECONDS, CameraState
from stillme.records.addresses import CAMERA_SCHEMES, checked_url, shown_url

URL = "rtsp://admin:hunter2@door.invalid:554/hunter2?token=hunter2"


@pytest.fixture
def later(monkeypatch):
    def move(seconds, now=time.time):
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return move


def test_stored_sources_keys_and_callers_are_listed(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    (seen,) = crowd.visit(gallery, "Ada", source="Garage")
    gallery.keyring().create("kiosk", "device")
    gallery.set_source("door", url=URL, region=[0, 0, 0.5, 1])
    assert [(s.name, s.url, s.liveness, s.stored, s.last_sighting) for s in gallery.sources()] == [
        ("door", "rtsp://…@door.invalid:554/…", "check", True, None),
        ("Garage", None, "off", False, seen.sighting),
        ("kiosk", None, "check", False, None),
    ]
    first = gallery.source("door")
    assert gallery.set_source("DOOR", url=URL) == first
    changed = gallery.set_source("door", liveness="off", region=None)
    assert (changed.region, changed.id, gallery.source_url("door")) == (None, first.id, URL)
    assert changed.version != first.version
    assert gallery.set_source("garage", liveness="require").name == "Garage"
    with pytest.raises(errors.ConflictError):
        gallery.set_source("Door", new=True)
    gallery.remove_source("door")
    with pytest.raises(errors.NotFoundError):
        gallery.source("door")


@pytest.mark.parametrize(
    "bad",
    [
        {"url": "file:///hunter2.mp4"},
        {"url": "concat:rtsp://door.invalid/hunter2"},
        {"url": "/dev/video0"},
        {"url": "rtsp://admin:hunter2/x@door.invalid/"},
        {"url": "rtsp://admin:hunter2@door.invalid/a b"},
        {"url": ""},
        {"liveness": "maybe"},
        {"false_accept_rate": 0.01},
        {"false_accept_rate": float("nan")},
        {"region": (0, 0, 640, 480)},
        {"region": (0.5, 0, 0.5, 1)},
        {"stranger_minutes": 1e6},
        {"enabled": "no"},
        {"certificate": "hunter2"},
        {"colour": "red"},
    ],
    ids=str,
)
def test_a_bad_setting_stores_nothing_and_echoes_no_secret(bad):
    gallery = Gallery(":memory:")
    with pytest.raises((errors.InputError, errors.SettingsError)) as refusal:
        gallery.set_source("door", **bad)
    assert "hunter2" not in str(refusal.value)
    assert gallery.sources() == []


@given(*[st.text("/?#@:[]%1 ", max_size=3)] * 2)
@settings(max_examples=200, derandomize=True, database=None, deadline=None)
def test_no_password_is_shown_whatever_is_in_it(start, end):
    url = f"rtsp://admin:{start}hunter2{end}@door.invalid/live"
    assert "hunter2" not in shown_url(url)
    try:
        checked_url(url, CAMERA_SCHEMES)
    except errors.InputError as error:
        assert "hunter2" not in str(error)


def test_secrets_are_sealed_and_never_listed_or_exported(tmp_path):
    with Gallery(path := tmp_path / "g.db") as gallery:
        gallery.set_source("door", url=URL, liveness="require")
        gallery.set_receiver("hook", url="https://hook.invalid/hunter2", secret="hunter2")
        gallery.change_key("sealed")
        assert not [f for f in tmp_path.iterdir() if b"hunter2" in f.read_bytes()]
    with Gallery(path, key="sealed") as gallery:
        assert (gallery.source_url("door"), gallery.receiver_secrets("hook").secret) == (
            URL,
            "hunter2",
        )
        assert "hunter2" not in repr((gallery.sources(), gallery.receivers(), gallery.audit()))
        gallery.export(export := io.BytesIO())
    with zipfile.ZipFile(export) as file:
        assert not [name for name in file.namelist() if b"hunter2" in file.read(name)]
    (moved := Gallery(":memory:")).restore(export)
    assert [(s.name, s.url, s.liveness) for s in moved.sources()] == [("door", None, "require")]


def test_another_process_obeys_a_stricter_rate_and_the_switch(gallery, location, crowd):
    crowd.enroll(gallery, "Ada")
    with Gallery(location) as other:
        usual = other.verify("Ada", crowd.face("Ada"), source="safe").threshold
        gallery.set_source("safe", false_accept_rate=1e-6)
        assert other.verify("Ada", crowd.face("Ada"), source=" SAFE").threshold > usual
        assert other.verify("Ada", crowd.face("Ada"), source="door").threshold == usual
        assert gallery.count_events(source="Safe") == 2
        gallery.set_source("safe", enabled=False)
        with pytest.raises(errors.SourceOffError):
            other.identify(crowd.face("Ada"), source="safe")


def test_only_faces_in_the_region_count(models, orl):
    gallery, photo = Gallery(":memory:"), Image.new("RGB", (400, 200), "grey")
    gallery.enroll("Ada", orl(1, 1))
    photo.paste(Image.open(orl(1, 3)), (40, 40))
    gallery.set_source("door", region=(0.5, 0, 1, 1))
    assert gallery.identify(photo, source="door") == gallery.faces(photo, source="door") == []
    gallery.set_source("door", region=(0, 0, 0.5, 1))
    assert gallery.identify(photo, source="door")[0].person == "Ada"


def test_the_first_person_is_enrolled_from_a_picture_that_is_kept_briefly(gallery, crowd, later):
    gallery.set_source("door", stranger_minutes=10)
    ada, bo = crowd.visit(gallery, "Ada", "Bo", source="door")
    crowd.visit(gallery, "Cy", source="garage")
    assert [event.has_picture for event in gallery.events()] == [True, True, False]
    (face,) = gallery.enroll_sighting("Ada", ada.sighting).faces
    assert gallery.verify("Ada", crowd.face("Ada"))
    assert gallery.sighting(ada.sighting).confirmed_as == "Ada"
    picture = gallery.sighting_face(bo.sighting).crop
    later(601)
    assert gallery.sighting_face(bo.sighting).crop is None
    assert gallery.template_crop(face) and not gallery.events()[1].has_picture
    if gallery._db.store.file:
        files = Path(gallery._db.store.file).parent.iterdir()
        assert not [file for file in files if picture[:500] in file.read_bytes()]


def test_turning_strangers_pictures_off_erases_them(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada")
    gallery.set_source("door", stranger_minutes=10)
    crowd.visit(gallery, "Ada", "courier", source="door")
    gallery.set_source("door", stranger_minutes=0)
    assert [event.has_picture for event in gallery.events()] == [True, False]


def test_one_server_watches_a_camera_until_it_falls_silent(gallery, later):
    state = CameraState(True, datetime(2027, 1, 1, tzinfo=UTC))
    assert not gallery.lease_source("door", "one")
    gallery.set_source("door", url=URL)
    assert gallery.lease_source("door", "one", state) and not gallery.lease_source("door", "two")
    assert gallery.source("door").state == state
    later(LEASE_SECONDS + 1)
    assert gallery.source("door").state is None
    assert gallery.lease_source("door", "two") and not gallery.lease_source("door", "one")
    gallery.release_source("door", "one")
    assert gallery.source("door").watcher == "two"
    gallery.set_source("door", enabled=False)
    assert not gallery.lease_source("door", "two")


def test_one_source_cannot_push_anothers_events_out(location, crowd):
    with Gallery(location, max_events=10) as gallery:
        crowd.enroll(gallery, "Ada")
        crowd.visit(gallery, "Ada", times=3, source="door")
        crowd.visit(gallery, "Ada", source="stolen")
        for _ in range(20):
            gallery.verify("Ada", [], source="stolen")
        assert (gallery.count_events(), gallery.count_events(accepted=True)) == (10, 4)
