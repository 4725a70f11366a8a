"""Chromium, with a file for a webcam, and pages that note whatever the browser complains of."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
AT_THE_WEBCAM = 5  # an ORL person
DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 375, "height": 740}


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


@contextmanager
def chromium(webcam):
    """`webcam` is a file of JPEG frames, named *.mjpeg."""
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={webcam}",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET + camera)
        yield browser
        browser.close()


def complaints_of(page):
    """A list that grows with script errors, failed loads and breaches of the security policy."""
    complaints = []
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    return complaints


def log_in(page, server):
    page.goto(server.url)
    page.get_by_label("Admin key").fill(server.key)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{server.url}/console/")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, **photos):
    files = [
        {"name": f"{name}.jpg", "mimeType": "image/jpeg", "buffer": content}
        for name, content in photos.items()
    ]
    page.locator("[name=photo]").set_input_files(files)
