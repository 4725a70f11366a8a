"""From an empty gallery to a notification: Chromium, MediaMTX, Mosquitto and a webhook."""

import pytest
from PIL import Image
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.server.console.browsers import find_chromium, press
from tests.support.liveness import BLUE, RED
from tests.support.photos import portrait
from tests.support.receivers import Hook, Mosquitto, payloads
from tests.support.servers import wait_until
from tests.support.streams import MediaServer, mediamtx
from tests.support.videos import write_video

pytestmark = pytest.mark.skipif(
    not (find_chromium() and mediamtx()), reason="needs Chromium and MediaMTX"
)
FPS, SIZE = 10, (480, 320)


def visit_then_nobody(colour):
    head = portrait(5, 2, 130)
    for step in range(4 * FPS):
        picture = Image.new("RGB", SIZE, colour)
        if step < 1.5 * FPS:
            picture.paste(head, (120 + 6 * step, 90))
        yield picture


def test_a_camera_a_name_and_the_next_visit_arrives(page, server, tmp_path, liveness_model):
    def follow(name):
        page.get_by_role("link", name=name).last.click()

    with MediaServer(tmp_path) as media, Mosquitto(tmp_path) as broker, Hook() as hook:
        heard = broker.listen()
        for name, colour in (("door", RED), ("print", BLUE)):
            clip = write_video(tmp_path / f"{name}.mp4", visit_then_nobody(colour), fps=FPS, g="5")
            media.publish(name, clip)

        follow("Add a camera")
        page.get_by_label("Name", exact=True).fill("Front door")
        address = page.get_by_label("Address of the stream")
        address.fill(f"{media.rtsp}/wrong")
        press(page, "Test")
        expect(page.get_by_role("alert")).to_be_visible()
        assert "422" in page.complaints.pop()
        address.fill(f"{media.rtsp}/door?token=hunter2")
        press(page, "Test")
        expect(page.get_by_alt_text("What the camera sees")).to_have_js_property(
            "naturalWidth", 480
        )
        page.get_by_label("For 10 minutes").check()
        press(page, "Add the camera")

        follow("Name this face")  # it appears without a reload
        page.get_by_label("Name", exact=True).fill("Ada")
        press(page, "Enrol")

        follow("Set up notifications")
        page.get_by_label("Address of the broker").fill(broker.url)
        press(page, "Save the broker")
        page.get_by_label("Name", exact=True).fill("Phone")
        page.get_by_label("Address of the webhook").fill(hook.url)
        press(page, "Add the webhook")
        secret = page.inner_text("#secret")
        page.reload()
        expect(page.locator(".notice")).to_have_count(0)  # nothing was sent again

        follow("Events")
        on_both = wait_until(
            lambda: [
                event
                for event in payloads(heard, "stillme/events")
                if event["person"] and event in hook.events
            ],
            "a visit at both receivers",
        )[0]
        assert (on_both["person"], on_both["source"], on_both["live"]) == (
            "Ada",
            "Front door",
            True,
        )
        assert on_both in [Webhook(secret).verify(body, headers) for _, headers, body in hook.taken]

        page.get_by_role("link", name="Cameras").click()
        expect(page.locator("#sources")).to_contain_text("Watching")
        follow("Front door")
        assert "hunter2" not in page.content()
        page.get_by_label("A new address").fill(f"{media.rtsp}/print")
        press(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("Saved")
        follow("Events")
        newest = page.locator("#events tbody tr").first
        expect(newest).to_contain_text("Looks like Ada")  # live, again
        expect(newest).to_contain_text("Not accepted")
        expect(newest.locator("img")).to_be_visible()
