"""What live 720p streams cost `watch`, and how soon it names people. Needs MediaMTX and ffmpeg.

python -m benchmarks.streams LFW_FOLDER

Liveness is not checked, since the people are photos laid over a background.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from benchmarks import scenes
from stillme import Gallery
from stillme.jobs.video import VideoSource, Watcher
from tests.support.streams import MediaServer
from tests.support.videos import write_video

SIZE, FPS = (1280, 720), 15
H264 = {"fps": FPS, "preset": "veryfast", "b": "2M", "g": "30", "bf": "0"}  # as a camera sends it
RTSP = {"rtsp_transport": "tcp"}
SETTLING, MEASURED, LOOP = 10, 20, 4  # seconds
PEOPLE, IN_VIEW, TURN = 20, 2.6, 3  # each is in view for 2.6 s of every 3


def still(picture, _index):
    return picture


def clock(picture, index):
    text = f"2024-05-17 12:00:{index // FPS:02}"
    ImageDraw.Draw(picture).text(
        (20, 20), text, "white", font_size=32, stroke_fill=0, stroke_width=1
    )
    return picture


def leaves(picture, index):
    """The lowest third sways by four pixels."""
    sway = round(4 * np.sin(np.pi * index / FPS))
    picture.paste(picture.crop((0, 480, *SIZE)), (sway, 480))
    return picture


def backgrounds(seconds):
    noisy = [scenes.with_noise(scenes.background(SIZE), seed) for seed in range(7)]
    return (noisy[index % 7].copy() for index in range(seconds * FPS))


def head(photo):
    """LFW's labelled person, with a face of about 100 pixels."""
    return Image.open(photo).resize((114, 147), box=(55, 35, 195, 215))


def visitors(heads):
    for index, picture in enumerate(backgrounds(len(heads) * TURN)):
        turn, step = divmod(index, TURN * FPS)
        if step < IN_VIEW * FPS:
            picture.paste(heads[turn], (200 + 12 * step, 200))
        yield picture


def cores_used(ticks):
    """By this process, over the measured seconds of a loop that yields often."""
    began, marked = time.monotonic(), None
    for _ in ticks:
        now = time.monotonic()
        if marked is None and now > began + SETTLING:
            marked = now, time.process_time()
        if marked and now > marked[0] + MEASURED:
            return (time.process_time() - marked[1]) / (now - marked[0])
    raise EOFError("the stream ended")


def decoding(url):
    with av.open(url, options=RTSP) as container:
        return cores_used(container.decode(video=0))


def idle(gallery, server):
    print("| Nobody in view | Decoding, cores | Watching, cores | Ratio | Searched |")
    print("|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        for scene in (still, clock, leaves):
            name = scene.__name__
            with Watcher(gallery, liveness=False) as watcher:
                # At the same time, so that both meet the same load.
                bare = other.submit(decoding, f"{server.rtsp}/{name}")
                watcher.start(VideoSource.parse(f"{server.rtsp}/{name}", name))
                ours = cores_used(iter(lambda: watcher.poll(0.25), None))
                state, theirs = watcher.states()[name], bare.result()
            print(
                f"| {name} | {theirs:.3f} | {ours:.3f} | {ours / theirs:.2f} "
                f"| {state.searched} of {state.frames} |",
                flush=True,
            )


def send(video, url, began):
    """Publishes by the clock, so that the moment at which each frame left is known."""
    with av.open(str(video)) as source, av.open(url, "w", "rtsp", options=RTSP) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(p for p in source.demux(video=0) if p.size):
            time.sleep(max(began + index / FPS - time.monotonic(), 0))
            packet.stream = stream
            target.mux(packet)


def eight(gallery, server, video):
    """Delays run from the sending of a person's first frame."""
    began, named = time.monotonic(), {}
    doors = {"front": began, "back": began + 0.1}
    with ThreadPoolExecutor() as senders, Watcher(gallery, liveness=False) as watcher:
        sent = [senders.submit(send, video, f"{server.rtsp}/{d}", at) for d, at in doors.items()]
        time.sleep(1)
        for number, path in enumerate([*doors, *["still", "clock", "leaves"] * 2]):
            name = path if path in doors else f"{path} {number}"
            watcher.start(VideoSource.parse(f"{server.rtsp}/{path}", name))
        used, since = time.process_time(), time.monotonic()
        while not all(each.done() for each in sent):
            for event in watcher.poll(0.25):
                named.setdefault((event.source, event.match.person), time.monotonic())
        taken = time.monotonic() - since
        cores = (time.process_time() - used) / taken
        slowest = min(state.frames for state in watcher.states().values()) / taken
    delays = [
        at - (doors[door] + SETTLING + int(person) * TURN)
        for (door, person), at in named.items()
        if person is not None
    ]
    median, high = np.percentile(delays, [50, 95], method="inverted_cdf")
    print("\n| Streams | Cores | Slowest, frames a second | Named | Within 1 s | Median | 95% |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    print(
        f"| 8 | {cores:.2f} | {slowest:.1f} | {len(delays)} of {len(doors) * PEOPLE} "
        f"| {np.mean(np.less(delays, 1)):.0%} | {median:.2f} s | {high:.2f} s |"
    )


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, help="LFW, as a folder of person folders")
    parser.add_argument("--only", choices=["idle", "eight"])
    given = parser.parse_args(argv)
    people = [sorted(folder.glob("*.jpg")) for folder in sorted(given.photos.iterdir())]
    people = [photos for photos in people if len(photos) > 2][:PEOPLE]
    with tempfile.TemporaryDirectory() as name, Gallery(Path(name) / "gallery.db") as gallery:
        folder = Path(name)
        for number, photos in enumerate(people):  # from another photo than the one in the video
            gallery.enroll(str(number), gallery.faces(head(photos[1]))[0], force=True)
        for photos in people:  # a site in use: a new one is stricter, and names fewer
            gallery.identify(head(photos[2]), source="front")
        gallery.update()
        with MediaServer(folder) as server:
            for scene in (still, clock, leaves):
                pictures = (scene(p, index) for index, p in enumerate(backgrounds(LOOP)))
                server.publish(
                    scene.__name__, write_video(folder / f"{scene.__name__}.mp4", pictures, **H264)
                )
            if given.only != "eight":
                idle(gallery, server)
            if given.only != "idle":
                heads = [head(photos[0]) for photos in people]
                pictures = chain(backgrounds(SETTLING), visitors(heads))
                eight(gallery, server, write_video(folder / "door.mp4", pictures, **H264))


if __name__ == "__main__":
    main()
