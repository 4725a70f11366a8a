"""Video sources: parsing, naming and state. An address may hold a password."""

import os
import re
import sys
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from stillme.errors import InputError
from stillme.records.addresses import CAMERA_SCHEMES, checked_url
from stillme.records.text import clean_text

type Address = str | os.PathLike[str]
_NAMED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)
_URL = re.compile(r"[a-zA-Z][\w+.-]+://([^/?#]*)(.*)", re.DOTALL)
_WEBCAM = re.compile(r"(?:/dev/video)?(\d+)|webcam:(.+)")
_PLAIN_HOST = re.compile(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?")

# FFmpeg applies these to redirects and to playlist entries too. The formats leave out
# those that are scripts (concat) or open ports (sdp). `crypto` is HLS's encryption.
_NETWORK_VIDEO = {
    "protocol_whitelist": "http,https,httpproxy,rtmp,rtmps,tcp,tls,crypto",
    "format_whitelist": "rtsp,hls,flv,live_flv,mpegts,mov,matroska,asf,avi,mpjpeg,mjpeg,jpeg_pipe,"
    "h264,hevc,aac,ac3,eac3,mp3,webvtt",
}


@dataclass(frozen=True)
class VideoSource:
    name: str
    kind: Literal["file", "webcam", "stream"]
    address: str = field(repr=False)
    trust: Path | None = None  # a PEM file: the camera's own certificate, or its authority's
    stored: bool = False  # its URL came from the gallery, so it may lead only to network video

    @classmethod
    def of_camera(cls, name: str, url: str, trust: Path | None) -> VideoSource:
        return cls(name, "stream", checked_url(url, CAMERA_SCHEMES), trust, stored=True)

    @classmethod
    def parse(
        cls, given: Address, name: str | None = None, *, trust: Address | None = None
    ) -> VideoSource:
        """A file, a webcam's number or a URL, with `NAME=` before it or not."""
        address = os.fspath(given)
        is_file = not isinstance(given, str) or os.path.isfile(address)  # noqa: PTH113
        if name is None and not is_file and (named := _NAMED.fullmatch(address)):
            return cls.parse(named[2], named[1], trust=trust)
        kind: Literal["file", "webcam", "stream"]
        if is_file:
            kind, default = "file", Path(address).name.encode(errors="replace").decode()
        elif url := _URL.fullmatch(address):
            kind, default = "stream", _host(url[1], url[2])
        elif webcam := _WEBCAM.fullmatch(address):
            address = webcam[1] or webcam[2]
            kind, default = "webcam", f"webcam {address}"
        elif "@" in address or "?" in address:  # a mistyped URL must not be echoed
            raise InputError("a source is neither a file that exists nor a URL like rtsp://HOST/")
        else:
            raise InputError(f"there is no video file {address}")
        name = clean_text(default if name is None else name, "the source")
        if not name:
            raise InputError("a source's name is empty")
        return cls(name, kind, address, None if trust is None else Path(trust))

    def for_ffmpeg(self) -> tuple[str, str | None, dict[str, str]]:
        """The address, the format and the options."""
        if self.kind == "file":  # a playlist in a file must not lead to the network
            return f"file:{self.address}", None, {"protocol_whitelist": "file"}
        if self.kind == "stream":
            options = {"rtsp_transport": "tcp", "analyzeduration": "1000000"}
            return self.address, None, options | (_NETWORK_VIDEO if self.stored else {})
        if sys.platform == "darwin":
            return self.address, "avfoundation", {"framerate": "30"}
        if sys.platform == "win32":
            return f"video={self.address}", "dshow", {}
        return f"/dev/video{self.address}" if self.address.isdigit() else self.address, "v4l2", {}


@dataclass
class SourceState:
    """How a source is doing. No field holds any part of its address."""

    live: bool  # a URL counts as live until it proves to be a recording
    running: bool = True  # until it has ended, failed or been stopped, and its tracks are decided
    connected: bool = False
    last_frame: datetime | None = None  # when it was read
    last_error: str | None = None  # stays after the source is back
    failure: Exception | None = None  # why it was given up, or not read whole
    turn: int = 0  # degrees clockwise at which its faces usually lie
    frames: int = 0  # decoded
    searched: int = 0

    def end(self, failure: Exception | None = None) -> None:
        if failure:
            self.failure, self.last_error = failure, str(failure)
        self.running = self.connected = False


def _host(authority: str, rest: str) -> str:
    """Cameras put secrets in the path and the query too, so only the host is used."""
    host = authority.rpartition("@")[2]
    # With an @ further on, what looks like the host may be the start of a password.
    return host if "@" not in rest and _PLAIN_HOST.fullmatch(host) else "camera"
