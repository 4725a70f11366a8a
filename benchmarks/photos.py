"""A JPEG file to a stored decision: the library and the whole command, beside their peers.

python -m benchmarks.photos LFW_FOLDER

The contenders take turns, so that a busy machine slows them alike. The peers only make vectors
and take one dot product; they store nothing.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import peers, scenes
from stillme import Gallery
from stillme.vision import fetch_model, find_model

PEOPLE = 100
# Size, faces, their height, and rounds.
CASES = [
    ((250, 250), 1, 120, 30),
    ((640, 480), 1, 160, 40),
    ((640, 480), 1, 70, 30),
    ((1920, 1080), 1, 200, 10),
    ((1920, 1080), 5, 120, 5),
    ((1920, 1080), 30, 90, 3),
    ((4000, 3000), 1, 300, 3),
]


def in_turns(contenders, rounds):
    """Each one's median time in ms, and its last result. They alternate call by call."""
    times, results = [[] for _ in contenders], [None] * len(contenders)
    for _ in range(rounds + 1):
        for index, contender in enumerate(contenders):
            started = time.perf_counter()
            results[index] = contender()
            times[index].append(1000 * (time.perf_counter() - started))
    return [median(each[1:]) for each in times], results


def peer_decision(peer, known, path):
    return [int((known[:, : len(v)] @ v).argmax()) for v in peer.vectors(path)]


def library_rows(gallery_path, photos, threads):
    opencv = peers.OpenCvRecipe(*fetch_model(find_model("sface")), threads)
    dlib = peers.DlibRecipe() if find_spec("dlib") else None
    known = np.random.default_rng(0).normal(size=(PEOPLE, 128)).astype(np.float32)
    with Gallery(gallery_path, threads=threads) as gallery:
        for (size, faces, height, rounds), path in zip(CASES, photos, strict=True):
            with_dlib = [dlib] if dlib and (size, height) == ((640, 480), 160) else []
            contenders = [partial(peer_decision, p, known, path) for p in [opencv, *with_dlib]]
            times, found = in_turns([partial(gallery.identify, path), *contenders], rounds)
            cells = [f"{size[0]}×{size[1]}, {faces} of {height} px", threads, f"{times[0]:.1f}"]
            cells += [f"{taken:.0f} ({taken / times[0]:.1f}x)" for taken in times[1:]]
            cells += [""] * (5 - len(cells)) + [" / ".join(str(len(each)) for each in found)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def model_rows(folder, photo, model):
    with Gallery(":memory:", model=model, threads=1) as gallery:
        enrol(gallery, folder)
        (taken,), (found,) = in_turns([partial(gallery.identify, photo)], 20)
    print(f"| 640×480, 1 of 160 px, `{model}` | 1 | {taken:.1f} | | | {len(found)} |")


def command_rows(gallery_path, photo, scratch):
    np.save(scratch / "known.npy", np.ones(128, np.float32))
    stillme = Path(sys.executable).with_name("stillme")
    models = fetch_model(find_model("sface"))
    commands = {
        "`stillme verify`": [stillme, "verify", "0", photo, "--gallery", gallery_path],
        "a script with OpenCV's recipe": [
            *(sys.executable, peers.__file__, *models, scratch / "known.npy", photo)
        ],
        "`stillme --help`": [stillme, "--help"],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    times, _ = in_turns([partial(run, command) for command in commands.values()], 7)
    print("\n| Whole process | ms |\n|---|---|")
    for name, taken in zip(commands, times, strict=True):
        print(f"| {name} | {taken:.0f} |")


def enrol(gallery, folder):
    for number, head in enumerate(scenes.heads(folder, PEOPLE, 120)):
        if faces := gallery.faces(head, limit=1):
            gallery.enroll(str(number), faces[0], force=True)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, help="LFW, as a folder of person folders")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        gallery_path, photos = scratch / "gallery.db", []
        for size, faces, height, _ in CASES:
            photos.append(scratch / f"{len(photos)}.jpg")
            scenes.photo(arguments.photos, size, faces, height).save(photos[-1], quality=90)
        with Gallery(gallery_path) as gallery:
            enrol(gallery, arguments.photos)
        print("| JPEG and faces | Threads | stillme, ms | OpenCV, ms | dlib, ms | Faces found |")
        print("|---|---|---|---|---|---|")
        for threads in arguments.threads:
            library_rows(gallery_path, photos, threads)
        model_rows(arguments.photos, photos[1], "bsif")
        command_rows(gallery_path, photos[1], scratch)


if __name__ == "__main__":
    main()
