"""Chromium, with a file for a webcam, and pages that note whatever the browser complains of."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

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
    page.wait_for_load_state()  # a button shows before the script that it needs has run
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, **photos):
    files = [
        {"name": f"{name}.jpg", "mimeType": "image/jpeg", "buffer": content}
        for name, content in photos.items()
    ]
    page.locator("[name=photo]").set_input_files(files)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def go(page, path):
    """`path` is within the console."""
    page.goto(f"{page.url.partition('/console')[0]}/console/{path}")


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def expect_notice(page, text):
    expect(page.locator(".notice").first).to_contain_text(text)


def keep_clicking(page, name):
    """On a slow link, until the next page has come."""
    page.wait_for_load_state()
    link = page.context.new_cdp_session(page)
    speeds = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    link.send("Network.emulateNetworkConditions", speeds | {"latency": 200})
    with page.expect_navigation():
        button = page.get_by_role("button", name=name, exact=True)
        button.evaluate("(button) => { setInterval(() => button.click(), 40); }")
    link.detach()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()
