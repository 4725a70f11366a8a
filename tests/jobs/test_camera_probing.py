"""Trying a camera's URL, and what such a URL may lead to."""

import errno
import socket
from io import BytesIO

import av
import pytest
from PIL import Image

from stillme.errors import InputError
from stillme.jobs.cameras import probe_camera, probing
from tests.support.videos import Camera, clip, served, write_video

PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_video(folder / "clip.ts", clip(1))
    return folder


@pytest.fixture(scope="module")
def site(folder):
    with served(folder) as address:
        yield address


def fault(url, **options):
    with pytest.raises(InputError) as raised:
        probe_camera(url, **options)
    assert "secret" not in str(raised.value)
    return str(raised.value)


def test_a_camera_gives_a_frame():
    with Camera(clip(2)) as camera:
        jpeg, *size = probe_camera(f"rtsp://127.0.0.1:{camera.port}/")
    assert Image.open(BytesIO(jpeg)).size == tuple(size) == (480, 320)


def test_a_fault_is_named(site, folder):
    with Camera(clip(0.1), password="other") as camera:
        address = f"rtsp://admin:secret@127.0.0.1:{camera.port}/"
        assert "password was refused" in fault(address)
    assert "check the port" in fault(address)
    assert "no certificate" in fault(address, trust="secret")
    assert "no stream at that path" in fault(f"{site}/secret")
    (folder / "login.html").write_text("<html>" + "Log in. " * 500)
    assert "a web page" in fault(f"{site}/login.html?secret")


def test_an_unknown_host_is_named(monkeypatch):
    def failing(error):
        def fail(*_, **__):
            raise error

        return fail

    monkeypatch.setattr(av, "open", failing(OSError(errno.EIO, "Input/output error")))
    monkeypatch.setattr(socket, "getaddrinfo", failing(socket.gaierror()))
    assert "host name was not found" in fault("rtsp://door.invalid/secret")


def test_a_silent_camera_is_given_up(monkeypatch):
    monkeypatch.setattr(probing, "_PATIENCE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "no picture within" in fault(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/")


@pytest.mark.parametrize("form", ["{}", "file://{}", "concat:{}", "cache:file://{}", "0"])
def test_only_network_schemes_are_opened(folder, form):
    assert "must start with rtsp://" in fault(form.format(folder / "clip.ts"))


def test_a_playlist_may_lead_to_network_video(site, folder):
    (folder / "good.m3u8").write_text(PLAYLIST.format("clip.ts"))
    assert probe_camera(f"{site}/good.m3u8").width == 480


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("file.m3u8", PLAYLIST.format("file://{}")),
        ("nested.m3u8", PLAYLIST.format("crypto+file://{}")),
        ("joined.m3u8", PLAYLIST.format("concat:{}")),
        ("script.txt", "ffconcat version 1.0\nfile clip.ts\n"),
    ],
)
def test_a_playlist_leads_to_nothing_else(site, folder, name, text):
    (folder / name).write_text(text.format(folder / "clip.ts"))
    assert "cannot read video" in fault(f"{site}/{name}")
