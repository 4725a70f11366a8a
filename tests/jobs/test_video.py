import base64
import json
import threading
import traceback
from datetime import UTC, datetime, timedelta
from itertools import chain

import pytest

from stillme import Gallery
from stillme.cli import main
from stillme.errors import ConflictError, InputError
from stillme.jobs.video import VideoSource, watch
from stillme.jobs.video.live import Lag
from stillme.vision.pipeline import Pipeline
from tests.support.photos import portrait
from tests.support.servers import wait_until
from tests.support.videos import (
    ADA,
    BO,
    STILL,
    STRANGER,
    Camera,
    clip,
    marked_as_turned,
    names,
    walking,
    write_video,
)


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    """Ada and Bo cross in opposite directions; after a pause a stranger comes."""
    pictures = chain(
        clip(2, walking(ADA), walking(BO, (340, 180), (20, 170))),
        clip(2),
        clip(1, walking(STRANGER, *STILL)),
    )
    return write_video(tmp_path_factory.mktemp("video") / "hall.mp4", pictures)


def test_a_track_is_one_decision_one_sighting_and_one_event(home, hall, monkeypatch):
    embedded, describe = [], Pipeline.describe
    monkeypatch.setattr(Pipeline, "describe", lambda s, c: embedded.extend(c) or describe(s, c))
    start = datetime.now(UTC) - timedelta(hours=1)
    events = list(watch(home, hall, start=start))
    assert sorted(names(events[:2])) == ["Ada", "Bo"]
    assert names(events[2:]) == [None]
    assert 4 <= events[2].offset <= 5
    assert abs(events[2].at - start - timedelta(seconds=events[2].offset)).total_seconds() < 0.01
    assert [(e.source, e.sighting) for e in home.events()] == [
        ("hall.mp4", event.match.sighting) for event in events
    ]
    assert home.status().sightings == 3
    assert len(embedded) <= 12  # of 125 faces in the frames
    assert home.pending == 0  # updated at the end


def test_somebody_who_takes_the_same_place_is_a_new_track(home, tmp_path):
    pictures = chain(clip(1.5, walking(ADA, *STILL)), clip(1.5, walking(BO, *STILL)))
    assert names(watch(home, write_video(tmp_path / "kiosk.mp4", pictures))) == ["Ada", "Bo"]


def test_a_face_hidden_for_a_moment_stays_one_track(home, tmp_path):
    pictures = chain(clip(1.2, walking(ADA, *STILL)), clip(0.8), clip(1.2, walking(ADA, *STILL)))
    assert names(watch(home, write_video(tmp_path / "post.mp4", pictures))) == ["Ada"]


@pytest.mark.parametrize("hidden", [0, 1.2])
def test_a_face_that_jumps_stays_one_track(home, tmp_path, hidden):
    here, there = [(20, 30)] * 2, [(340, 170)] * 2
    pictures = chain(clip(0.8, walking(ADA, *here)), clip(hidden), clip(0.8, walking(ADA, *there)))
    assert names(watch(home, write_video(tmp_path / "jump.mp4", pictures))) == ["Ada"]


def test_the_decision_waits_for_somebody_who_is_coming_closer(home, tmp_path):
    steps = (clip(0.5, (portrait(ADA, 2, height), *STILL)) for height in (40, 50, 62, 76, 92, 110))
    (event,) = watch(home, write_video(tmp_path / "path.mp4", chain(*steps)))
    assert event.match.person == "Ada"
    assert event.offset >= 4 * 12 / 25  # the fifth step; each has 12 frames


def test_a_phone_video_is_turned_upright(home, tmp_path):
    sideways = (p.rotate(-90, expand=True) for p in clip(0.5, walking(ADA, *STILL)))
    video = marked_as_turned(write_video(tmp_path / "phone.mp4", sideways))
    assert names(watch(home, video)) == ["Ada"]


def test_tags_that_are_not_utf8_do_no_harm(home, tmp_path):
    video = write_video(tmp_path / "tagged.mp4", clip(0.5, walking(ADA, *STILL)))
    video.write_bytes(video.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert names(watch(home, video)) == ["Ada"]


def test_several_named_sources_and_nothing_stored(home, hall):
    events = list(watch(home, {"front": hall, "back": hall}, learn=False, rate=5))
    assert sorted(event.source for event in events) == ["back"] * 3 + ["front"] * 3
    assert home.status().sightings == 0
    assert not home.events()


def test_leaving_the_loop_ends_every_thread(home, hall):
    before = set(threading.enumerate())
    events = watch(home, hall)
    next(events)
    events.close()
    assert set(threading.enumerate()) <= before


def test_a_camera_that_drops_is_connected_again_and_learning_goes_on(home):
    notices, events, stop = [], [], threading.Event()
    clips = [clip(2, walking(person, *STILL)) for person in (ADA, BO)]
    give_up = threading.Timer(60, stop.set)
    give_up.start()
    with Camera(*clips, password=base64.b64encode(b"admin:hunter2").decode()) as camera:
        url = f"rtsp://admin:hunter2@127.0.0.1:{camera.port}/live?token=hunter2"
        for event in watch(home, url, stop=stop, notify=notices.append, update_every=0.2):
            events.append(event)
            if len(events) == 2:
                wait_until(lambda: not home.pending, "an update while it runs")
                stop.set()
    give_up.cancel()
    assert names(events) == ["Ada", "Bo"]
    assert {event.source for event in events} == {f"127.0.0.1:{camera.port}"}
    assert any("connecting again" in notice for notice in notices)
    assert "hunter2" not in repr((notices, events, home.events()))


def test_a_slow_search_drops_live_frames(home, monkeypatch):
    searched, locate, stop = [], Pipeline.locate, threading.Event()

    def held_up(pipeline, picture, **options):
        searched.append(picture)
        stop.wait(30)  # until the camera has sent everything
        return locate(pipeline, picture, **options)

    monkeypatch.setattr(Pipeline, "locate", held_up)
    with Camera(clip(2, walking(ADA, *STILL))) as camera:
        url = f"rtsp://127.0.0.1:{camera.port}/"
        events = list(watch(home, url, rate=25, stop=stop, notify=lambda _: stop.set()))
    assert names(events) == ["Ada"]
    assert len(set(map(id, searched))) <= 2  # the first frame and the newest, of 50


def test_a_wrong_password_is_an_error_that_does_not_show_it(home):
    with Camera(clip(0.2), password="other") as camera, pytest.raises(InputError) as raised:
        secret = "hunter" + "2"
        list(watch(home, f"door=rtsp://admin:{secret}@127.0.0.1:{camera.port}/"))
    assert "door" in str(raised.value)
    assert "401" in str(raised.value)
    assert secret not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("given", "name", "kind"),
    [
        ("0", "webcam 0", "webcam"),
        ("/dev/video2", "webcam 2", "webcam"),
        ("desk=1", "desk", "webcam"),
        ("rtsp://admin:secret@camera.invalid:554/a", "camera.invalid:554", "stream"),
        ("rtsp://admin:sec@ret@camera.invalid/a", "camera.invalid", "stream"),
        ("rtsp://admin:12/34@camera.invalid/a", "camera", "stream"),
        ("http://camera.invalid/video?user=a&password=secret", "camera.invalid", "stream"),
        ("Tür=rtsp://camera.invalid/a?b=c", "Tür", "stream"),
    ],
)
def test_a_name_holds_no_credentials(given, name, kind):
    source = VideoSource.parse(given)
    assert (source.name, source.kind) == (name, kind)
    assert "secret" not in repr(source)


def test_what_cannot_be_watched(home, hall, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    for sources, message in [
        (str(tmp_path / "absent.mp4"), "no video file .*absent.mp4"),
        (tmp_path / "notes.mp4", "cannot read video from notes.mp4"),
        ([hall, hall], "two sources are called hall.mp4"),
        ("admin:secret@camera/live", "neither a file"),
        ([], "no source"),
    ]:
        with pytest.raises(InputError, match=message):
            list(watch(home, sources))
    with pytest.raises(InputError, match="rate must be"):
        list(watch(home, hall, rate=0))
    with Gallery(":memory:", cropped=True) as cropped, pytest.raises(ConflictError):
        list(watch(cropped, hall))


def test_a_decoder_that_falls_behind_jumps_to_a_key_frame():
    lag, now, decoded = Lag(), 0.0, []
    for index in range(1000):
        stamp = index / 25
        waited, now = now < stamp, max(now, stamp)
        if not lag.must_skip(now, stamp, index % 25 == 0, waited=waited):
            decoded.append((index, now - stamp))
            now += 0.1  # two and a half times too slow
    indexes = {index for index, _ in decoded}
    assert max(late for _, late in decoded) < 2
    assert all(index % 25 == 0 or index - 1 in indexes for index in indexes)
    assert len(indexes) > 250


def test_the_command_prints_a_line_a_track(home, hall, tmp_path, capsys):
    gallery = str(tmp_path / "home.db")
    assert main(["watch", f"hall={hall}", "--gallery", gallery, "--json"]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {(line["source"], line["person"]) for line in lines} == {
        ("hall", name) for name in ("Ada", "Bo", None)
    }
    assert main(["watch", str(hall), "--gallery", gallery, "--no-learn"]) == 0
    assert "(unknown)" in capsys.readouterr().out.splitlines()[-1]
