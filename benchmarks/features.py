"""Visits, liveness, event queries and notifications, through the library, the command and HTTP.

python -m benchmarks.features LFW_FOLDER

A command's time is that of its whole process. Notifications need Mosquitto.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import scenes
from benchmarks.photos import in_turns
from benchmarks.service import make_gallery
from stillme import Gallery, Match, Visit
from stillme.notify.mqtt import BROKER
from stillme.store import events
from tests.server.console.operators import Operator
from tests.support.photos import encoded
from tests.support.receivers import HOST, Hook, Mosquitto
from tests.support.servers import ADMIN_KEY, spawned

PARTS = ("decisions", "queries", "notifications")
PEOPLE, EVENTS, DAYS = 100, 500_000, 80
BACKLOG = 2000


def serving(location, **environment):
    return spawned(location, "--update-every", "0", **environment)


def command(location, *arguments):
    program = [sys.executable, "-m", "stillme", *map(str, arguments), "--gallery", location]
    return partial(subprocess.run, program, check=True, capture_output=True)


def request(client, method, path, **options):
    return lambda: client.request(method, path, **options).raise_for_status()


def table(title, rows):
    print(f"| {title} | Library, ms | Command, ms | HTTP, ms |\n|---|--:|--:|--:|")
    for name, (library, process, http) in rows.items():
        (called, sent), (run,) = in_turns([library, http], 7)[0], in_turns([process], 3)[0]
        print(f"| {name} | {called:.0f} | {run:.0f} | {sent:.0f} |", flush=True)


def decisions(folder, frames):
    location = make_gallery(folder / "decisions.db", frames[0], PEOPLE)
    with Gallery(location) as gallery, serving(location) as server, server.client() as client:
        gallery.set_source("checked", liveness="check")

        def identify(files, source):
            parts = [("photo", file.read_bytes()) for file in files]
            sample, flags = (Visit(files), ["--visit"]) if files[1:] else (files[0], [])
            return (
                partial(gallery.identify, sample, source=source),
                command(location, "identify", *files, *flags, "--source", source),
                request(client, "POST", f"/v1/identify?source={source}", files=parts),
            )

        rows = {
            "one photo": identify(frames[:1], "door"),
            "with the liveness check": identify(frames[:1], "checked"),
            "a visit of 4 frames": identify(frames[:4], "door"),
            f"a visit of {len(frames)} frames": identify(frames, "door"),
        }
        table("`identify`, 640×480", rows)


def fill_feed(gallery):
    """Straight into the store, as half a million decisions would take minutes."""
    random, start = np.random.default_rng(0), time.time() - DAYS * 86_400
    people = gallery.people()
    for batch, at in enumerate(np.linspace(start, time.time(), EVENTS // 500)):
        decided = [
            (person.id, Match(person.name, 0.6, 0.4))
            if known
            else (None, Match(None, 0.1, 0.4, reason="below the threshold"))
            for person, known in zip(
                random.choice(people, 500), random.random(500) < 0.9, strict=True
            )
        ]
        common = {"kind": "identify", "seen_at": at, "source": f"door {batch % 4}", "request": None}
        with gallery._db.write(durable=False) as tx:
            events.add(tx, decided, common)


def queries(folder, frames):
    location = make_gallery(folder / "queries.db", frames[0], PEOPLE)
    with Gallery(location) as gallery:
        fill_feed(gallery)
    since = datetime.now(UTC) - timedelta(days=2)
    with Gallery(location) as gallery, serving(location) as server, server.client() as client:

        def page(flags, **only):
            query = {k: v.isoformat() if k == "since" else v for k, v in only.items()}
            return (
                partial(gallery.events, limit=100, **only),
                command(location, "events", "--after", 0, "--limit", 100, *flags),
                request(client, "GET", "/v1/events", params=query),
            )

        rows = {
            "100 of the last two days": page(["--since", since.isoformat()], since=since),
            "100 of one person": page(["--person", "Ada"], name="Ada"),
            "100 refusals at one source": page(
                ["--source", "door 1", "--no-accepted"], source="door 1", accepted=False
            ),
            "a day's attendance": (
                partial(gallery.attendance, since.date()),
                command(location, "attendance", since.date()),
                request(client, "GET", f"/v1/attendance?day={since.date()}"),
            ),
        }
        table(f"Among {EVENTS:,} events", rows)
        operator = Operator(server.url).logged_in(ADMIN_KEY)
        pages = {"Events": "/events", "a day": "/day", "Overview": "/", "a person": "/people/1"}
        times, _ = in_turns([partial(operator.get, path) for path in pages.values()], 5)
        print("\nConsole:", ", ".join(f"{p} {t:.0f} ms" for p, t in zip(pages, times, strict=True)))


def seconds_until(arrived, count):
    started = time.perf_counter()
    while arrived() < count:
        time.sleep(0.001)
    return time.perf_counter() - started


def notifications(folder, frames):
    location = make_gallery(folder / "notifications.db", frames[0], PEOPLE)
    print("| Receiver | Decided by the server, ms | By another process, ms | Backlog, a second |")
    print("|---|--:|--:|--:|")
    with Gallery(location) as gallery, Hook() as hook, Mosquitto(folder) as broker:
        vector, heard = gallery.templates("Ada")[0].vector, broker.listen("stillme/events")
        receivers = {
            "webhook": ("hook", hook.url, hook.taken),
            "mqtt": (BROKER, f"mqtt://{HOST}:{broker.port}", heard),
        }
        for kind, (name, url, taken) in receivers.items():
            gallery.set_receiver(name, kind=kind, url=url, secret="whsec_" + "A" * 32)
            for _ in range(BACKLOG):
                gallery.identify(vector)
            with serving(location) as server, server.client() as client:
                seconds_until(taken.__len__, 1)
                rate = BACKLOG / seconds_until(taken.__len__, BACKLOG)
                deciders = (
                    request(client, "POST", "/v1/identify", json={"vector": vector.tolist()}),
                    partial(gallery.identify, vector),
                )
                own, other = (1000 * delay(decide, taken) for decide in deciders)
            gallery.remove_receiver(name)
            print(f"| {kind} | {own:.0f} | {other:.0f} | {rate:.0f} |", flush=True)


def delay(decide, taken):
    delays = []
    for pause in np.random.default_rng(0).uniform(0, 0.3, 15):
        time.sleep(pause)
        before = len(taken)
        decide()
        delays.append(seconds_until(taken.__len__, before + 1))
    return median(delays)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, help="a folder of LFW's person folders")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args(argv)
    photo = scenes.photo(arguments.lfw, (640, 480), 1, 160)
    with tempfile.TemporaryDirectory() as name:
        frames = [Path(name, f"{number}.jpg") for number in range(16)]
        for seed, frame in enumerate(frames):
            frame.write_bytes(encoded(scenes.with_noise(photo, seed)))
        for part in (decisions, queries, notifications):
            if part.__name__ in arguments.only:
                part(Path(name), frames)
                print(flush=True)


if __name__ == "__main__":
    main()
