"""Streams from a real server."""

import shutil
import threading
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice, pairwise

import pytest

from stillme.cli import main
from stillme.errors import InputError
from stillme.jobs.cameras import probe_camera
from stillme.jobs.video import SourceState, VideoSource, reading, watch
from stillme.jobs.video.follower import Handover
from stillme.jobs.video.frames import best_lit
from tests.support.streams import HOST, MediaServer, certificate, mediamtx
from tests.support.videos import ADA, FPS, STILL, clip, walking, write_video

pytestmark = pytest.mark.skipif(
    not (mediamtx() and shutil.which("ffmpeg")), reason="MediaMTX or ffmpeg is not installed"
)
PROTOCOLS = ["rtsps", "hls"]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    pictures = chain(clip(1, walking(ADA, *STILL)), clip(1, walking(ADA, *STILL[::-1])))
    return write_video(tmp_path_factory.mktemp("video") / "ada.mp4", pictures, g=str(FPS))


@pytest.fixture(scope="module")
def camera(tmp_path_factory, video):
    """As cameras come: its certificate is self-signed and does not name its address."""
    folder = tmp_path_factory.mktemp("camera")
    with MediaServer(folder, certificate(folder / "camera.pem", "IP Camera")) as server:
        server.publish("door", video)
        yield server, folder / "camera.pem"


def url(server, protocol):
    return getattr(server, protocol) + ("/door/index.m3u8" if protocol == "hls" else "/door")


def first_name(gallery, source, **options):
    stop = threading.Event()
    give_up = threading.Timer(30, stop.set)
    give_up.start()
    events = watch(gallery, source, stop=stop, learn=False, **options)
    try:
        return next(events).match.person
    finally:
        give_up.cancel()
        events.close()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_self_signed_certificate_is_refused_by_name(home, camera, protocol):
    with pytest.raises(InputError, match=r"not trusted \(self.signed certificate\).*--trust"):
        first_name(home, url(camera[0], protocol))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_source_trusts_its_own_certificate_and_no_other(home, camera, protocol, tmp_path):
    server, own = camera
    assert first_name(home, VideoSource.parse(url(server, protocol), trust=own)) == "Ada"
    other = certificate(tmp_path / "other.pem", "IP Camera")
    with pytest.raises(InputError, match="its certificate is not trusted"):
        first_name(home, {"door": url(server, protocol)}, trust={"door": other})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_stored_camera_trusts_the_text_of_its_certificate(camera, protocol):
    server, own = camera
    assert probe_camera(url(server, protocol), trust=own.read_text()).width == 480
    with pytest.raises(InputError, match="add it to its settings"):
        probe_camera(url(server, protocol))


def test_a_valid_certificate_needs_no_option(home, video, tmp_path, monkeypatch):
    authority = certificate(tmp_path / "authority.pem", "Authority", authority=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with MediaServer(tmp_path, certificate(tmp_path / "c.pem", HOST, issuer=authority)) as server:
        server.publish("door", video)
        assert [first_name(home, url(server, each)) for each in PROTOCOLS] == ["Ada", "Ada"]


@pytest.mark.parametrize(("name", "issued"), [("192.0.2.64", False), ("camera", True)])
def test_other_certificates_that_cameras_come_with(home, video, tmp_path, name, issued):
    maker = certificate(tmp_path / "maker.pem", "Maker", authority=True) if issued else None
    own = certificate(tmp_path / "c.pem", name, issuer=maker)
    with MediaServer(tmp_path, own) as server:
        server.publish("door", video)
        assert first_name(home, VideoSource.parse(url(server, "rtsps"), trust=own)) == "Ada"


@pytest.mark.parametrize(
    ("name", "days", "cause"), [("elsewhere", 1, "mismatch"), (HOST, -1, "has expired")]
)
def test_an_authority_vouches_only_for_the_name_and_the_time(home, tmp_path, name, days, cause):
    authority = certificate(tmp_path / "authority.pem", "Authority", authority=True)
    issued = certificate(tmp_path / "c.pem", name, issuer=authority, days=days)
    with MediaServer(tmp_path, issued) as server, pytest.raises(InputError, match=cause):
        first_name(home, VideoSource.parse(url(server, "rtsps"), trust=authority))


def test_the_command_gives_each_certificate_to_its_source(home, camera, tmp_path, capsys):
    server, own = camera
    command = ["watch", "--gallery", str(tmp_path / "home.db"), f"a={server.rtsps}/absent"]
    for more, message in [
        (["--trust", str(own)], "404"),  # so it got past the certificate
        (["--trust", f"a={own}"], "404"),
        (["--trust", str(own.with_suffix(".key"))], "holds no certificate"),
        (["--trust", str(own), f"b={server.rtsps}/door"], "NAME=FILE"),
    ]:
        assert main(command + more) == 2
        assert message in capsys.readouterr().err


def test_hls_is_timed_by_its_own_stamps_and_never_replayed(video, tmp_path):
    with MediaServer(tmp_path, segment=2) as server:
        server.publish("door", video)
        state, notices = SourceState(live=True), []
        source = VideoSource.parse(url(server, "hls"))
        frames = iter(reading.Reader(source, state, None, threading.Event(), notices.append))
        first = [next(frames)]
        frames.throw(ConnectionResetError())  # it connects again, within the same segment
        later = list(islice(filter(None, frames), 2 * FPS))
        frames.close()
    stamps = [frame.video.time for frame in first + later]
    assert stamps == sorted(set(stamps))
    assert {round(b.offset - a.offset, 2) for a, b in pairwise(later[:FPS])} == {1 / FPS}
    assert later[-1].at <= datetime.now(UTC).timestamp()


def test_a_segment_waits_for_the_search_and_is_not_dropped(video, tmp_path):
    with MediaServer(tmp_path, segment=2, variant="fmp4") as server:
        server.publish("door", video)
        source, state = VideoSource.parse(url(server, "hls")), SourceState(live=True)
        frames = reading.Reader(source, state, None, threading.Event(), print)
        chosen = list(islice(best_lit(frames, 10), 20))
    assert state.frames <= 2 * FPS + 3
    first, last, handover = chosen[0], chosen[-1], Handover()
    assert last.due - first.due >= 1.7
    handover.put(first)
    threading.Thread(target=handover.put, args=(replace(last, due=last.due + 60),)).start()
    assert [next(handover).offset, next(handover).offset] == [first.offset, last.offset]
