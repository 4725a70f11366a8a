"""Stored cameras, watched as a server does."""

import time
from contextlib import contextmanager
from itertools import chain

import pytest

from stillme import Gallery
from stillme.errors import StorageError
from stillme.jobs.cameras import CameraRunner, camera, runner
from stillme.records.sources import LEASE_SECONDS
from tests.support.servers import wait_until
from tests.support.videos import ADA, BO, STILL, Camera, clip, served, walking, write_video


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(runner, "_LOOK_EVERY", 0.05)
    monkeypatch.setattr(camera, "_FIRST_PAUSE", 0.05)


@contextmanager
def running(gallery):
    cameras = CameraRunner(gallery)
    cameras.start()
    try:
        yield cameras
    finally:
        cameras.stop()


def url(server, user=""):
    return f"rtsp://{user}127.0.0.1:{server.port}/"


def seen(gallery):
    return [(event.source, event.person) for event in gallery.events()]


def error_of(gallery, name):
    return wait_until(lambda: (state := gallery.source(name).state) and state.error, "an error")


def test_cameras_come_and_go_and_one_that_fails_leaves_the_others(home, caplog):
    with (
        Camera(clip(3, walking(ADA))) as door,
        Camera(clip(0.1), password="other") as yard,
        running(home),
    ):
        home.set_source("yard", url=url(yard, "admin:secret@"))
        assert "password was refused" in error_of(home, "yard")
        home.set_source("door", url=url(door))
        wait_until(lambda: (s := home.source("door").state) and s.connected, "a connection")
        assert wait_until(lambda: seen(home), "an event") == [("door", "Ada")]
        home.set_source("door", enabled=False)
        home.remove_source("yard")
        wait_until(lambda: not any(source.watcher for source in home.sources()), "their end")
    assert "secret" not in caplog.text


def test_a_changed_region_is_followed_without_a_restart(home):
    def both():
        return clip(2, walking(ADA, (20, 30), (40, 30)), walking(BO, (340, 30), (320, 30)))

    with Camera(both(), both()) as door, running(home):
        home.set_source("door", url=url(door), region=(0, 0, 0.5, 1))
        wait_until(lambda: seen(home), "an event")
        home.set_source("door", region=(0.5, 0, 1, 1))
        wait_until(lambda: len(seen(home)) > 1, "another event")
    assert sorted(seen(home)) == [("door", "Ada"), ("door", "Bo")]


def test_one_server_watches_and_another_takes_over(home, tmp_path):
    with (
        Camera(clip(0.5), clip(1.5, walking(ADA))) as door,
        Gallery(tmp_path / "home.db", threads=1) as other,
    ):
        home.set_source("door", url="rtsp://127.0.0.1:1/")
        with running(home) as first:
            wait_until(lambda: home.source("door").watcher == first.holder, "the first server")
            second = CameraRunner(other)
            second.start()
            time.sleep(0.3)
            assert home.source("door").watcher == first.holder
        try:
            home.set_source("door", url=url(door))
            assert wait_until(lambda: seen(home), "an event") == [("door", "Ada")]
            assert home.source("door").watcher == second.holder
        finally:
            second.stop()


def test_a_server_that_died_is_replaced_when_its_lease_runs_out(home, monkeypatch):
    with Camera(clip(1.5, walking(ADA))) as door:
        home.set_source("door", url=url(door))
        assert home.lease_source("door", "the dead server")
        with running(home):
            time.sleep(0.3)
            assert home.source("door").watcher == "the dead server"
            now = time.time
            monkeypatch.setattr(time, "time", lambda: now() + LEASE_SECONDS)
            assert wait_until(lambda: seen(home), "an event") == [("door", "Ada")]


def test_a_camera_goes_on_while_the_database_is_away(home, monkeypatch):
    def away():
        raise StorageError("the database is away")

    with Camera(chain(clip(1), clip(1.5, walking(ADA)))) as door, running(home):
        home.set_source("door", url=url(door))
        wait_until(lambda: home.source("door").watcher, "the camera")
        monkeypatch.setattr(home, "sources", away)
        assert wait_until(lambda: seen(home), "an event") == [("door", "Ada")]


def test_a_missing_liveness_model_is_the_cameras_error_until_it_is_there(home, tmp_path, caplog):
    model = (tmp_path / "liveness.onnx").rename(tmp_path / "aside.onnx")
    with Camera(clip(1.5, walking(ADA))) as door, running(home):
        home.set_source("door", url=url(door))
        error = error_of(home, "door")
        assert "turn the check off" in error and "`" not in error
        assert "--liveness off" in caplog.text
        model.rename(tmp_path / "liveness.onnx")
        assert wait_until(lambda: seen(home), "an event") == [("door", "Ada")]


def test_a_recording_is_not_played_over_and_over_and_may_turn_live(home, tmp_path):
    write_video(tmp_path / "hall.mkv", clip(1, walking(ADA)))
    with served(tmp_path) as site, running(home):
        home.set_source("hall", url=f"{site}/hall.mkv")
        assert "a recording" in error_of(home, "hall")
        ended = home.source("hall").state.last_frame
        time.sleep(0.8)
        assert seen(home) == [("hall", "Ada")]
        live = write_video(tmp_path / "live.h264", clip(2, walking(BO, *STILL)))
        live.replace(tmp_path / "hall.mkv")
        wait_until(lambda: home.source("hall").state.last_frame > ended, "the stream")
