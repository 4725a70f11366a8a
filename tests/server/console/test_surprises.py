"""Pages that were left open, forms that are sent twice, and several tabs."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.console.browsers import find_chromium, log_in, press
from tests.server.console.operators import Operator, value_of, words
from tests.server.console.test_pages import SETTINGS, photo

in_a_browser = pytest.mark.skipif(not find_chromium(), reason="Chromium is not on PATH")


@pytest.fixture
def waiting(gallery, crowd):
    """The ids of the faces that Review only holds, by name."""
    gallery.configure(review_only=True)
    crowd.enroll(gallery, "Ada", "Ben")
    crowd.visit(gallery, "Ada", "Ben", times=3)
    gallery.update()
    return {held.held_for: held.id for held in gallery.review()}


def test_a_stale_settings_page_reverts_nothing(operator, gallery):
    was = value_of(operator.get("/settings"), "was")
    gallery.configure(false_accept_rate=1e-5, review_only=True)
    saved = operator.post("/settings", was=was, **SETTINGS | {"event_days": "120"})
    assert re.search("selected>At most 1 in 100,000", saved.text)
    assert (gallery.settings.review_only, gallery.settings.event_days) == (True, 120)


def test_a_stale_card_rules_on_nobody_else(operator, gallery, waiting):
    gallery.confirm(waiting["Ada"], "Ben", force=True)
    for ruling in ("reject", "confirm"):
        answer = operator.post(f"/review/{ruling}", sighting=waiting["Ada"], person=1)
        assert "out of date" in words(answer)
    assert gallery.sighting(waiting["Ada"]).confirmed_as == "Ben"


def test_a_photo_follows_its_person_across_a_rename(operator, gallery):
    gallery.enroll("Ada", photo(1))
    person = value_of(operator.get("/enrol", person=1), "person")
    gallery.rename("Ada", "Grace")
    operator.post("/enrol", {"more.jpg": photo(1, 3)}, person=person)
    assert [(each.name, each.enrolled) for each in gallery.people()] == [("Grace", 2)]


def test_a_form_that_is_sent_again_repeats_nothing(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    sighting = crowd.visit(gallery, "Ada")[0].sighting
    once = value_of(operator.get("/people/1"), "once")
    for _ in range(2):  # neither a question nor a failure counts
        assert "no more alike" in words(operator.post("/people/1/merge", into="Ben", once=once))
        assert operator.post("/people/1/rename", name="Ben", once=once).status_code == 409
    for path in ("/people/1/confirm", "/people/2/delete"):
        first, second = (operator.post(path, sighting=sighting, once=once) for _ in range(2))
        assert first.is_success and second.is_success and "already sent" in words(second)
    assert [update.kind for update in gallery.history()] == ["confirm"]


@pytest.mark.parametrize(("answer", "learned"), [("keep", True), ("dismiss", False)])
def test_turning_review_only_off_asks_about_the_waiting_faces(
    operator, gallery, crowd, waiting, answer, learned
):
    assert "Review only is on" in words(operator.get("/"))
    assert "for review" in words(operator.post("/settings", **SETTINGS))
    assert gallery.settings.review_only
    held = {sighting.id for sighting in gallery.review()}
    operator.post("/settings", **SETTINGS, waiting=answer)
    crowd.visit(gallery, "Ada", "Ben")
    assert bool(held & {change.sighting for change in gallery.update().learned}) == learned


def test_a_member_whom_the_camera_missed_is_not_enrolled_twice_unasked(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    gallery.configure(threshold=0.95)
    crowd.visit(gallery, "Ada", times=3)
    page = operator.get("/review", unknown=1)
    assert "This looks like Ada" in words(page)
    fields = {name: value_of(page, name) for name in ("group", "sighting")}
    asked = operator.post("/review/name?unknown=1", name="Cy", **fields)
    assert asked.text.index("<legend>") < asked.text.index("seems to show Ada")  # beside its card
    assert gallery.count_people() == 2


def test_a_persons_data_holds_their_pictures_and_not_an_impostors(operator, gallery, crowd):
    crowd.enroll(gallery, "<Ada>")
    crowd.visit(gallery, "<Ada>", source="door")
    gallery.verify("<Ada>", crowd.face("impostor"))
    page = operator.get("/people/1/data")
    assert page.text.count("data:image/jpeg") == 2 and "<Ada>" not in page.text
    assert "door: accepted" in words(page)
    assert gallery.audit(name="<Ada>", limit=1)[0].action == "export"


def test_a_login_ends_the_one_before_and_says_when_it_has_ended(server, operator):
    earlier = Operator(server.url, cookies=dict(operator.client.cookies))
    operator.token = value_of(operator.get("/login"), "csrf")
    operator.logged_in(server.key)
    assert "Your login has ended" in words(earlier.get("/people"))


@in_a_browser
def test_logging_out_from_an_old_tab_blanks_the_others(page, server):
    newer = page.context.new_page()
    newer.goto(f"{server.url}/console/login")
    newer.get_by_label("Admin key").fill(server.key)
    press(newer, "Log in")
    newer.get_by_role("link", name="People").click()
    press(page, "Log out")
    expect(page.get_by_role("status")).to_contain_text("You are logged out")
    expect(newer.locator("h1")).to_have_text("Log in")
    log_in(newer, server)  # which starts from the login page


@in_a_browser
def test_a_double_click_on_a_slow_link_still_shows_the_secret(page, server):
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Name of a new key").fill("door")
    link = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 400, "downloadThroughput": -1, "uploadThroughput": -1}
    link.send("Network.emulateNetworkConditions", slow)
    twice = "(button) => { button.click(); setTimeout(() => button.click(), 200); }"
    page.get_by_role("button", name="Make the key").evaluate(twice)
    assert server.keyring.check(page.inner_text("#secret")).name == "door"


@in_a_browser
def test_the_queue_is_handled_in_bulk(page, gallery, waiting):
    page.get_by_role("link", name="Review").click()
    page.get_by_label(f"Tick face {waiting['Ada']}").check()
    press(page, "Confirm the ticked")
    expect(page.get_by_role("status")).to_contain_text("Confirmed 1 of 1 face")
    press(page, "Tick all")
    press(page, "Dismiss the ticked")
    expect(page.locator(".empty")).to_be_visible()
    assert [person.learned for person in gallery.people()] == [1, 0]


@in_a_browser
def test_choosing_a_file_keeps_the_webcams_shots(page, tmp_path):
    page.get_by_role("link", name="Enrol", exact=True).click()
    press(page, "Use the webcam")
    press(page, "Take a photo")
    expect(page.locator(".chosen li")).to_have_count(1)
    (tmp_path / "file.jpg").write_bytes(photo(5))
    page.locator("[name=photo]").set_input_files(tmp_path / "file.jpg")
    expect(page.locator(".chosen span")).to_have_text(["webcam-1.jpg", "file.jpg"])
