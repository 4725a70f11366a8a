"""Photograph the console, after ORL's people have passed simulated cameras for two weeks.

    python -m scripts.screenshots docs/images          # the pictures in the docs
    python -m scripts.screenshots FOLDER --every-page  # also on a phone and in the dark

The faces are from The Database of Faces, AT&T Laboratories Cambridge.
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from stillme import Gallery
from stillme.evaluation.camera import DAY, NIGHT, film
from stillme.notify.webhooks import add_webhook
from stillme.vision.orl import orl_photo
from tests.server.console.browsers import DESKTOP, PHONE, chromium, log_in, press, upload
from tests.support.photos import encoded, portrait, scene
from tests.support.servers import running

MEMBERS, STRANGERS, DAYS = range(1, 13), range(19, 25), 14
UPDATE_EVERY = 60  # seconds
LOOKS = {
    "desktop": {"viewport": DESKTOP},
    "phone": {"viewport": PHONE},
    "dark": {"viewport": DESKTOP, "color_scheme": "dark"},
}


def live_through_visits(gallery):
    """Members badge in, cross the lobby and leave by a dim gate. Some strangers pass too.

    It updates as a server does by default: a minute after the first visit that is new.
    """
    random, start = np.random.default_rng(0), (time.time() // 86_400 - DAYS) * 86_400
    with patch("time.time", return_value=start + 7 * 3600) as clock:
        for person in MEMBERS:
            gallery.enroll(f"Person {person:02}", orl_photo(person, 1))
        due = np.inf
        for moment, person, source in sorted(visits_from(start, random)):
            if due < moment:
                clock.return_value, due = due, np.inf
                gallery.update()
            clock.return_value, due = moment, min(due, moment + UPDATE_EVERY)
            with Image.open(orl_photo(person, int(random.integers(2, 11)))) as photo:
                (frame,) = film(photo, NIGHT if source == "back gate" else DAY, 0.8, random)
            at = datetime.fromtimestamp(moment, UTC)
            if source == "front door":
                gallery.verify(f"Person {person:02}", frame, at=at, source=source)
            else:
                gallery.identify(frame, at=at, source=source)


def visits_from(start, random):
    """Each visit's time, person and camera."""
    hours = {"front door": (8, 9.5), "lobby": (10, 16), "back gate": (16.5, 19)}
    for day, (source, span), person in product(range(DAYS), hours.items(), [*MEMBERS, *STRANGERS]):
        if random.random() < (0.85 if person in MEMBERS else 0.25 * (source != "front door")):
            yield start + (24 * day + random.uniform(*span)) * 3600, person, source


def walk(page, server):
    """Opens each page in turn, and yields its name."""
    first, second, *_ = sorted(server.gallery.people(), key=lambda person: -person.learned)
    group = encoded(scene((900, 400), *(portrait(person, 4, 260) for person in (5, 30, 12))))

    def go(path):
        page.goto(f"{server.url}/console/{path}")

    go("login")
    yield "login"
    log_in(page, server)
    yield "overview"
    for path in ("people", "review", "history", "events", "settings", "missing"):
        go(path)
        yield path
    day = f"day?day={server.gallery.sightings(limit=1)[0].at.astimezone().date()}"
    for path in ("cameras", "camera?source=lobby", "notifications", day, "audit", "start"):
        go(path)
        yield path.partition("?")[0]
    go(f"sightings/{server.gallery.sightings(limit=1)[0].id}")
    yield "naming"
    go("review?unknown=1")
    yield "unknown"
    go(f"people/{first.id}")
    yield "person"
    page.get_by_label("The same person as").fill(second.name)
    press(page, "Merge…")
    yield "merge"
    go(f"people/{first.id}/delete")
    yield "delete"
    go("enrol")
    press(page, "Use the webcam")
    page.get_by_role("button", name="Take a photo").wait_for()
    yield "webcam"
    press(page, "Stop")
    page.get_by_label("Name", exact=True).fill("Person 30")
    upload(page, team=group)
    press(page, "Enrol")
    page.get_by_label("Face 1").wait_for()
    yield "enrol"
    go("try")
    upload(page, team=group)
    press(page, "Try it")
    page.locator(".result").first.wait_for()
    yield "try"


def shoot(page, path, *, whole):
    page.wait_for_load_state()
    page.evaluate("scrollTo(0, 0)")
    page.evaluate(
        """Promise.allSettled([...document.images].map((image) => {
            image.loading = "eager";
            return image.decode();
        }))"""
    )
    page.screenshot(path=path, full_page=whole)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every-page", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Gallery(Path(scratch, "site.db")) as gallery,
    ):
        webcam = Path(scratch, "webcam.mjpeg")
        webcam.write_bytes(encoded(scene((640, 480), portrait(30, 1, 320))))
        with running(gallery) as server, chromium(webcam) as browser:
            pages = {
                look: browser.new_page(locale="en-GB", **LOOKS[look])
                for look in (LOOKS if options.every_page else ["desktop"])
            }
            if options.every_page:
                for look, page in pages.items():
                    log_in(page, server)
                    shoot(page, options.folder / f"{look}-welcome.png", whole=True)
            live_through_visits(gallery)
            server.keyring.create("front door", "device", may_vouch=True)
            server.keyring.create("lobby", "device")
            add_webhook(gallery, "Reception", f"{server.url}/healthz", only="unknown")
            for look, page in pages.items():
                page.context.clear_cookies()
                for name in walk(page, server):
                    if options.every_page:
                        shoot(page, options.folder / f"{look}-{name}.png", whole=True)
                    elif name in ("overview", "person"):
                        shoot(page, options.folder / f"console-{name}.png", whole=False)


if __name__ == "__main__":
    main()
