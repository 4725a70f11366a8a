"""Does `watch` keep up with 1080p at 25 frames a second?

python -m benchmarks.video LFW_FOLDER
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av

from benchmarks import peers, scenes
from benchmarks.photos import enrol
from stillme import Gallery
from stillme.jobs.video import watch
from stillme.vision import fetch_model, find_model
from tests.support.videos import FPS, write_video

SIZE, SECONDS, FACE = (1920, 1080), 8, 110
H264 = {"preset": "veryfast", "b": "6M", "g": "50"}  # as a camera sends it
_PEER_FRAMES = 10


def walk(folder, count):
    """People in rows of five, who all cross a fifth of a noisy picture."""
    backgrounds = [scenes.with_noise(scenes.background(SIZE), seed) for seed in range(4)]
    heads = scenes.heads(folder, count, FACE)
    for index in range(SECONDS * FPS):
        picture = backgrounds[index % 4].copy()
        for number, head in enumerate(heads):
            picture.paste(head, (20 + 330 * (number % 5) + 2 * index, 60 + 330 * (number // 5)))
        yield picture


def opencv_rate(path):
    """Frames a second of the usual loop: detect and embed every face of every frame."""
    peer = peers.OpenCvRecipe(*fetch_model(find_model("sface")), threads=-1)
    with av.open(str(path)) as container:
        for index, frame in enumerate(islice(container.decode(video=0), _PEER_FRAMES + 1)):
            bgr = frame.to_ndarray(format="bgr24")
            for row in peer.detect(bgr):
                peer.embed(bgr, row)
            if index == 0:
                started = time.perf_counter()
    return _PEER_FRAMES / (time.perf_counter() - started)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, help="LFW, as a folder of person folders")
    folder = parser.parse_args(argv).photos
    print(
        "| Faces | `--rate` | Frames a second | Cores used at 25 | Whole command, frames a second "
        "| OpenCV's loop | Events / named |\n|---|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as name, Gallery(Path(name) / "gallery.db") as gallery:
        enrol(gallery, folder)
        for count in (1, 5, 15):
            path = write_video(Path(name) / f"{count}.mp4", walk(folder, count), **H264)
            theirs = opencv_rate(path)
            next(watch(gallery, path, learn=False))  # loads the models
            for rate in (10, 25):
                started, used = time.perf_counter(), time.process_time()
                events = list(watch(gallery, path, rate=rate))
                taken, used = time.perf_counter() - started, time.process_time() - used
                command = [Path(sys.executable).with_name("stillme"), "watch", path]
                command += ["--rate", str(rate), "--gallery", Path(name) / "gallery.db"]
                started = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True)
                whole = time.perf_counter() - started
                print(
                    f"| {count} | {rate} | {SECONDS * FPS / taken:.0f} | {used / SECONDS:.2f} "
                    f"| {SECONDS * FPS / whole:.0f} | {theirs:.1f} "
                    f"| {len(events)} / {sum(bool(event.match) for event in events)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
