"""What the liveness check refuses and what it costs, through a device key of a real server.

python -m benchmarks.liveness NUAA_FOLDER

The folder holds ClientRaw and ImposterRaw of the NUAA Photograph Imposter Database (Tan, Li, Liu
and Jiang, 2010). It needs the liveness model.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.visits import sessions_in
from stillme import Gallery
from stillme.evaluation.camera import DAY, film
from stillme.vision import FaceReader, find_model
from tests.support.servers import running

CAMERAS = ("webcam", "cheap")
UPDATE_EVERY = 100  # attempts
UNTHROTTLED = 1_000_000  # failures an hour, or most prints would be refused unseen


def enrolments(folder, reader):
    """{person: faces}: the first good frame of each session."""
    return {
        person: [
            next(face for path in frames for face in reader.read(path, limit=1) if not face.flaw)
            for frames in sessions.values()
        ]
        for person, sessions in sessions_in(folder / "ClientRaw").items()
    }


def attempts(folder, people, every):
    """(kind, person, JPEG) in a fixed, shuffled order."""
    found = [
        (kind, path.parent.name, path.read_bytes())
        for kind, part in (("live", "ClientRaw"), ("print", "ImposterRaw"))
        for person in people
        for path in sorted((folder / part / person).glob("*.jpg"))[every - 1 :: every]
    ]
    return [found[index] for index in np.random.default_rng(0).permutation(len(found))]


def cheaply(tried, reader):
    random = np.random.default_rng(0)
    for kind, person, jpeg in tried:
        for cutout in reader.pipeline.locate(jpeg, 1):
            picture = Image.open(BytesIO(jpeg))
            share = (cutout.box.bottom - cutout.box.top) / picture.height
            yield kind, person, film(picture, DAY, share, random)[0]


def counts(enrolled, tried, liveness):
    """{kind: Counter}, from a new gallery that learns as it goes."""
    found, kinds = defaultdict(Counter), {}
    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder) / "gallery.db", threads=1) as gallery,
        running(gallery) as server,
    ):
        for person, faces in enrolled.items():
            gallery.enroll(person, *faces, force=True)
        _, secret = server.keyring.create("door", "device", failures_per_hour=UNTHROTTLED)
        if liveness:
            gallery.set_source("door", liveness=liveness)
        with server.client(secret) as door:
            for number, (kind, person, jpeg) in enumerate(tried, 1):
                answer = door.post(f"/v1/verify?name={person}", content=jpeg).raise_for_status()
                (event,) = gallery.events(after=gallery.last_event - 1)
                kinds[event.sighting] = kind
                found[kind].update(
                    tries=1,
                    accepted=answer.json()["accepted"],
                    not_live=event.live is False,
                    unjudged=event.live is None,
                )
                if number % UPDATE_EVERY == 0 or number == len(tried):
                    update = gallery.update()
                    for change in update.learned + update.reserved:
                        if change.sighting is not None:  # otherwise the gallery had it already
                            found[kinds[change.sighting]]["learned"] += 1
    return found


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=10, help="use one frame in so many")
    parser.add_argument("--only", choices=CAMERAS)
    given = parser.parse_args(argv)
    reader = FaceReader(find_model("sface"), threads=1)
    enrolled = enrolments(given.folder, reader)
    tried = attempts(given.folder, enrolled, given.every)
    print("| Camera | Liveness | Face | Tries | Accepted | Not live | No verdict | Learned |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for camera in [given.only] if given.only else CAMERAS:
        frames = tried if camera == "webcam" else list(cheaply(tried, reader))
        for liveness in (None, "off"):
            for kind, row in sorted(counts(enrolled, frames, liveness).items()):
                shares = (
                    f"{row[n] / row['tries']:.1%}" for n in ("accepted", "not_live", "unjudged")
                )
                print(
                    f"| {camera} | {liveness or 'default'} | {kind} | {row['tries']} "
                    f"| {' | '.join(shares)} | {row['learned']} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
