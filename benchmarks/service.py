"""The server: latency beside the peer, throughput beside the library, memory, and updates.

python -m benchmarks.service LFW_FOLDER

The server is `stillme serve` in a process of its own. The load comes from this process over
loopback, so it takes its share of the same cores.
"""

import argparse
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks import peers, scenes
from benchmarks.photos import in_turns
from stillme import Gallery
from stillme.vision import fetch_model, find_model
from stillme.vision.cpu import cores
from tests.support.photos import encoded
from tests.support.servers import spawned

# Size, the face's height, and rounds.
CASES = [((640, 480), 160, 40), ((1920, 1080), 200, 10), ((4000, 3000), 300, 3)]
PARTS = ("latency", "throughput", "memory", "update")
VERIFY = "/v1/verify?name=Ada"


def serving(location, update_every=0):
    """With a stored key, which costs more to check than one from the environment."""
    return spawned(location, "--update-every", str(update_every), STILLME_API_KEY="")


@contextmanager
def sender(server, path, body):
    """A function that sends one request, over a kept connection and at little cost of its own."""
    head = f"POST {path} HTTP/1.1\r\nhost: x\r\nx-api-key: {server.new_key}\r\n"
    request = f"{head}content-length: {len(body)}\r\n\r\n".encode() + body
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with socket.create_connection(address) as connection, connection.makefile("rb") as answers:

        def send():
            connection.sendall(request)
            status, *headers = iter(answers.readline, b"\r\n")
            (length,) = (int(h[15:]) for h in headers if h.startswith(b"content-length:"))
            answer = answers.read(length)
            if b" 200 " not in status:
                raise RuntimeError(answer)

        yield send


def rate(lane, lanes, count):
    """Calls a second. `lane()` is a context that gives one thread its function to call."""
    tickets = iter(range(count))

    def work():
        with lane() as call:
            for _ in tickets:
                call()

    started = time.perf_counter()
    with ThreadPoolExecutor(lanes) as threads:
        for each in [threads.submit(work) for _ in range(lanes)]:
            each.result()
    return count / (time.perf_counter() - started)


def make_gallery(path, photo, people, sightings=0):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(people, 128))
    with Gallery(path) as gallery:
        gallery.enroll("Ada", photo)
        gallery.enroll_many(((str(n), vector) for n, vector in enumerate(vectors)), force=True)
        for visit in range(sightings):
            person, at = visit % 1000, datetime.now(UTC) - timedelta(minutes=sightings - visit)
            gallery.verify(str(person), vectors[person] + 0.6 * random.normal(size=128), at=at)
    return path


def latency(folder, lfw, photo):
    peer = peers.OpenCvRecipe(*fetch_model(find_model("sface")), cores())
    print(
        "| One request at a time | HTTP, ms | OpenCV in process, ms | Faster |\n|---|--:|--:|--:|"
    )
    with serving(make_gallery(folder / "latency.db", photo, 100)) as server:
        for size, face, rounds in CASES:
            (path := folder / "photo.jpg").write_bytes(encoded(scenes.photo(lfw, size, 1, face)))
            with sender(server, "/v1/identify", path.read_bytes()) as send:
                (ours, theirs), _ = in_turns([send, partial(peer.vectors, path)], rounds)
            print(
                f"| {size[0]}×{size[1]} JPEG | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f}x |"
            )


def throughput(folder, lfw, photo, rounds=3, count=100):
    with (
        Gallery(make_gallery(folder / "library.db", photo, 100), threads=1) as gallery,
        serving(make_gallery(folder / "http.db", photo, 100)) as server,
    ):
        library = partial(nullcontext, partial(gallery.verify, "Ada", photo))
        http = partial(sender, server, VERIFY, photo)
        turns = [
            [rate(lane, n * cores(), count) for lane, n in ((library, 1), (library, 2), (http, 4))]
            for _ in range(rounds + 1)
        ]
    *own, served = map(median, zip(*turns[1:], strict=True))
    print(f"| `verify` on {cores()} cores | Photos a second |\n|---|--:|")
    print(f"| library, the better of one and two threads a core | {max(own):.0f} |")
    print(f"| HTTP, {4 * cores()} connections | {served:.0f} ({served / max(own):.0%}) |")


def memory(folder, lfw, photo, requests=20_000, steps=10):
    """With updates in the background, and a buffer that fills and then turns over."""
    rows = []
    with serving(make_gallery(folder / "memory.db", photo, 100), update_every=60) as server:
        for step in range(1, steps + 1):
            rate(partial(sender, server, VERIFY, photo), 4 * cores(), requests // steps)
            resident = psutil.Process(server.process.pid).memory_info().rss
            rows.append((f"{step * requests // steps:,}", f"{resident / 1e6:.0f}"))
    counts, sizes = zip(*rows, strict=True)
    print(f"| Requests | {' | '.join(counts)} |\n|---|{'--:|' * steps}")
    print(f"| Resident MB | {' | '.join(sizes)} |")


def update(folder, lfw, photo, people=10_000, sightings=4000):
    location = make_gallery(folder / "update.db", photo, people, sightings)
    with (
        serving(location) as server,
        sender(server, VERIFY, photo) as verify,
        ThreadPoolExecutor(1) as background,
    ):
        quiet = [timed(verify) for _ in range(220)][20:]
        with sender(server, "/v1/update", b"") as learn:
            learning, during = background.submit(timed, learn), []
            while not learning.done():
                during.append(timed(verify))
    print(f"| `verify` among {people:,} people | Requests | Median, ms | 95%, ms | Worst, ms |")
    print("|---|--:|--:|--:|--:|")
    busy = f"during an update of {sightings:,} sightings ({learning.result() / 1000:.1f} s)"
    for label, times in (("with no update", quiet), (busy, during)):
        figures = " | ".join(f"{each:.1f}" for each in np.percentile(times, (50, 95, 100)))
        print(f"| {label} | {len(times)} | {figures} |")


def timed(call):
    started = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - started)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, help="a folder of LFW's person folders")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args(argv)
    photo = encoded(scenes.photo(arguments.lfw, (640, 480), 1, 160))
    with tempfile.TemporaryDirectory() as folder:
        for part in (latency, throughput, memory, update):
            if part.__name__ in arguments.only:
                part(Path(folder), arguments.lfw, photo)
                print(flush=True)


if __name__ == "__main__":
    main()
