"""Liveness, and a source's other settings, in `watch`."""

import threading
from itertools import chain

import pytest

from stillme.errors import ModelError, SourceOffError
from stillme.jobs.video import watch
from tests.support.command import run
from tests.support.liveness import live_photo, printed_photo
from tests.support.videos import ADA, BO, Camera, names, write_video


@pytest.fixture(scope="module")
def printed(orl):
    return [printed_photo(orl(ADA, 2))] * 25


def test_a_stream_is_checked_by_default(home, printed):
    stop = threading.Event()
    with Camera(printed * 2) as camera:
        source = f"door=rtsp://127.0.0.1:{camera.port}/"
        (event,) = watch(home, source, stop=stop, notify=lambda _: stop.set())
    assert (event.match.person, event.match.live) == (None, False)
    assert not any(template.learned for template in home.templates("Ada"))


def test_a_recording_is_checked_only_when_asked(home, printed, tmp_path):
    video = write_video(tmp_path / "door.mp4", printed)
    assert names(watch(home, video, learn=False)) == ["Ada"]
    assert "(not live)" in run("watch", video, "--liveness", "-g", tmp_path / "home.db").out
    home.set_source("door.mp4", liveness="check")
    assert names(watch(home, video, learn=False)) == [None]


@pytest.mark.parametrize(("then", "named"), [("grey", None), ("live", "Ada")])
def test_after_a_print_only_a_live_face_passes(home, printed, orl, tmp_path, then, named):
    later = printed[0].convert("L").convert("RGB") if then == "grey" else live_photo(orl(ADA, 2))
    video = write_video(tmp_path / "door.mp4", chain(printed, [later] * 125))
    assert names(watch(home, video, liveness=True, learn=False, rate=4)) == [named]


def test_a_missing_model_stops_it_before_the_first_face(home, tmp_path):
    (tmp_path / "liveness.onnx").unlink()
    with pytest.raises(ModelError, match="--no-liveness"):
        next(watch(home, "rtsp://127.0.0.1:1/"))


def test_a_source_that_is_switched_off_meanwhile_leaves_the_others(home, orl, tmp_path):
    ada, bo = ([live_photo(orl(person, 2))] * 25 for person in (ADA, BO))
    video = write_video(tmp_path / "door.mp4", ada + bo)
    events, seen = watch(home, {"a": video, "b": video}), []
    with pytest.raises(SourceOffError):
        for event in events:
            seen.append((event.source, event.match.person))
            home.set_source("a", enabled=False)
    assert ("b", "Bo") in seen
    assert ("a", "Bo") not in seen
