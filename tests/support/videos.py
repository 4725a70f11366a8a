"""Videos built from the test faces, and a camera that serves them over RTSP on loopback."""

import shutil
import socket
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import av
import pytest

from tests.support.photos import backdrop, portrait

FPS = 25
ADA, BO, STRANGER = 5, 8, 13
STILL = (180, 90), (190, 95)


def walking(person, start=(20, 30), end=(340, 40)):
    return portrait(person, 2, 130), start, end


def names(events):
    return [event.match.person for event in events]


def clip(seconds, *walks, size=(480, 320)):
    """Frames in which each (portrait, from, to) moves between two places."""
    count, background = round(seconds * FPS), backdrop(size)
    for index in range(count):
        picture, done = background.copy(), index / count
        for head, start, end in walks:
            picture.paste(
                head, tuple(round(a + (b - a) * done) for a, b in zip(start, end, strict=True))
            )
        yield picture


def write_video(target, pictures, kind=None, fps=FPS, **options):
    with av.open(target if kind else str(target), "w", kind) as container:
        stream = None
        for picture in pictures:
            if stream is None:
                stream = container.add_stream("libx264", fps, {"preset": "ultrafast"} | options)
                stream.codec_context.width, stream.codec_context.height = picture.size
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return target


def converted(video, name, *options, inputs=()):
    """A copy beside it, made by the ffmpeg command."""
    if not shutil.which("ffmpeg"):
        pytest.skip("the ffmpeg command is not installed")
    command = ["ffmpeg", "-v", "error", "-y", "-i", video, *inputs, "-preset", "ultrafast"]
    command += options
    subprocess.run([*command, video.with_name(name)], check=True, stdin=subprocess.DEVNULL)
    return video.with_name(name)


def marked_as_turned(path):
    """An MP4 as a phone marks it: to be turned a quarter anticlockwise for display."""
    data = bytearray(path.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack("!5i", 0, -1 << 16, 0, 1 << 16, 0)
    path.write_bytes(data)
    return path


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    """The address of a folder's files, over HTTP."""
    handler = partial(_QuietFiles, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Camera:
    """Just enough of RTSP. Each connection is played the next clip in real time, then cut off."""

    def __init__(self, *clips, password=None):
        self._clips = [self._packets(pictures) for pictures in clips]
        self._password = password
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._thread.join()

    @staticmethod
    def _packets(pictures):
        raw = write_video(BytesIO(), pictures, "h264", g="10", tune="zerolatency")
        with av.open(BytesIO(raw.getvalue()), format="h264") as container:
            return [bytes(packet) for packet in container.demux() if packet.size]

    def _serve(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as connection, suppress(OSError):
                    if self._clips and self._answer(connection):
                        self._play(connection, self._clips.pop(0))

    def _answer(self, connection):
        """True once the client has asked to play."""
        with connection.makefile("r", newline="\r\n") as reader:
            while request := reader.readline():
                headers = dict(
                    line.strip().split(": ", 1) for line in iter(reader.readline, "\r\n")
                )
                method, status, body = request.split()[0], "200 OK", ""
                reply = [f"CSeq: {headers['CSeq']}", "Session: 1"]
                if self._password and headers.get("Authorization") != f"Basic {self._password}":
                    status = "401 Unauthorized"
                    reply.append('WWW-Authenticate: Basic realm="camera"')
                elif method == "DESCRIBE":
                    body = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
                    reply += ["Content-Type: application/sdp", f"Content-Length: {len(body)}"]
                elif method == "SETUP":
                    reply.append("Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
                connection.sendall("\r\n".join([f"RTSP/1.0 {status}", *reply, "", body]).encode())
                if method == "PLAY" and status == "200 OK":
                    return True
        return False

    def _play(self, connection, packets):
        began, sequence = time.monotonic(), 0
        for index, packet in enumerate(packets):
            time.sleep(max(0, began + index / FPS - time.monotonic()))
            units = [unit.rstrip(b"\0") for unit in packet.split(b"\0\0\1")[1:]]
            for unit in units:
                sequence += 1
                kind = 96 | 128 * (unit is units[-1])
                rtp = struct.pack("!BBHII", 128, kind, sequence, index * 90_000 // FPS, 1) + unit
                connection.sendall(struct.pack("!cBH", b"$", 0, len(rtp)) + rtp)
