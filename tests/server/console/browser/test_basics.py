"""The console in Chromium. Any script error or breach of the security policy fails a test."""

import re
from urllib.parse import quote

from playwright.sync_api import expect

from stillme import Gallery
from tests.server.console.browsers import (
    AT_THE_WEBCAM,
    PHONE,
    expect_notice,
    follow,
    go,
    log_in,
    press,
    upload,
)
from tests.support.photos import encoded, portrait, scene
from tests.support.servers import running

AWKWARD = "<b>a/b?</b> \"Ó\" 'ليلى' {{7*7}} <img src=x onerror=alert(1)> " + "名W" * 30
JARGON = re.compile(
    r"galler|template|crop\b|crops|cosine|sighting|extrapolat|\de-\d|kmeans|dend\b|`|\s--\w", re.I
)
# Controls without a name, pictures without a text, and a page wider than the screen.
FAULTS = """() => [
    ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter((field) => !field.labels.length && !field.ariaLabel),
    ...[...document.querySelectorAll("a, button")].filter((one) => !one.textContent.trim()),
    ...document.querySelectorAll("img:not([alt])"),
    ...(document.documentElement.scrollWidth > innerWidth ? [document.querySelector("h1")] : []),
].map((one) => one.outerHTML)"""


def named(gallery, person):
    return gallery.identify(portrait(person, 1, 224), learn=False)[0].person


def test_enrolling_by_upload_and_by_webcam_then_deleting(page, gallery):
    follow(page, "Overview")
    follow(page, "Enrol from a photo")
    page.get_by_label("Name", exact=True).fill("Ada")
    upload(page, one=encoded(portrait(1, 1, 224)), slip=encoded(portrait(9, 1, 224)))
    press(page, "Remove slip.jpg")
    press(page, "Enrol")
    expect_notice(page, "Enrolled Ada with 1 face")
    expect(page.locator("#enrolled img")).not_to_have_js_property("naturalWidth", 0)

    go(page, "enrol")
    page.get_by_label("Name", exact=True).fill("Ben")
    press(page, "Use the webcam")
    press(page, "Take a photo")
    expect(page.locator(".chosen")).to_contain_text("webcam-1.jpg")
    press(page, "Enrol")
    expect_notice(page, "Enrolled Ben")
    assert (named(gallery, 1), named(gallery, AT_THE_WEBCAM)) == ("Ada", "Ben")

    follow(page, "Delete…")
    expect(page.locator("h1")).to_have_text("Delete Ben?")
    assert gallery.names == ["Ada", "Ben"]
    press(page, "Delete for good")
    expect_notice(page, "Deleted")
    assert gallery.names == ["Ada"]


def test_choosing_a_face_and_forcing_it_without_choosing_the_photo_again(page, gallery):
    team = encoded(scene((900, 400), portrait(1, 1, 300), portrait(8, 1, 220), portrait(3, 1, 150)))
    gallery.enroll("Ada", team, face=2)
    follow(page, "Enrol")
    page.get_by_label("Name", exact=True).fill("Ada’s twin")
    upload(page, team=team)
    press(page, "Enrol")
    expect(page.get_by_role("radio")).to_have_count(3)
    page.get_by_label("Face 2").check()
    press(page, "Enrol")
    expect_notice(page, "looks like Ada")
    expect(page.get_by_label("Face 2")).to_be_checked()
    page.get_by_label("Enrol anyway").check()
    press(page, "Enrol")
    expect_notice(page, "Enrolled Ada’s twin")
    twins = [gallery.templates(name)[0].vector for name in gallery.names]
    assert twins[0] @ twins[1] > 0.999


def test_a_login_that_ran_out_loses_neither_the_name_nor_the_photo(page, server):
    follow(page, "Enrol")
    page.get_by_label("Name", exact=True).fill("Ada")
    upload(page, ada=encoded(portrait(1, 1, 224)))
    page.context.clear_cookies()
    press(page, "Enrol")
    expect_notice(page, "Log in in another tab")
    log_in(page.context.new_page(), server)
    press(page, "Enrol")
    expect_notice(page, "Enrolled Ada")


def test_the_main_path_on_postgresql(page, postgres, photo):
    with Gallery(postgres.new_database()) as gallery, running(gallery) as server:
        log_in(page, server)
        go(page, "enrol?name=Ada")
        upload(page, ada=photo(1))
        press(page, "Enrol")
        expect_notice(page, "Enrolled Ada")
        right, wrong = (gallery.verify("Ada", photo(p, 3), source="door").sighting for p in (1, 8))
        for sighting in (right, wrong):
            gallery.vouch(sighting, "Ada")
        follow(page, "Review")
        press(page, f"Reject visit {wrong}")
        expect_notice(page, "Rejected")
        page.get_by_role("button", name=f"Confirm visit {right}").press("Enter")
        expect_notice(page, "Confirmed as Ada")
        assert [template.sighting for template in gallery.templates("Ada")] == [None, right]
        follow(page, "History")
        press(page, "Undo")
        expect_notice(page, "Undid confirm")
        assert gallery.person("Ada").learned == 0
        pages = {"": "Named 1 of 1", "events?outcome=refused": "1 event", "people?q=ÁDA": "1 with"}
        for path, text in pages.items():
            go(page, path)
            expect(page.locator("main")).to_contain_text(text, use_inner_text=True)
        go(page, f"day?day={gallery.sighting(right).at.astimezone().date()}")
        expect(page.locator("caption")).to_contain_text("1 of 1 came")
        go(page, "people/1/delete")
        press(page, "Delete for good")
        expect_notice(page, "Deleted")
        assert gallery.names == []


def test_every_page_fits_a_phone_is_labelled_and_plain_and_keeps_names_as_text(
    page, server, gallery, crowd
):
    crowd.enroll(gallery, AWKWARD, "Ben")
    gallery.enroll("Ben’s twin", crowd.face("Ben"))
    gallery.set_details(AWKWARD, {AWKWARD: AWKWARD})
    gallery.configure(false_accept_rate=1e-5, max_templates=5, keep_stranger_crops=True)
    first, second, third, *_ = crowd.visit(
        gallery, AWKWARD, AWKWARD, "stranger", times=3, source=AWKWARD
    )
    gallery.update()
    gallery.confirm(first.sighting, AWKWARD)
    gallery.vouch(second.sighting, AWKWARD)
    server.keyring.create(AWKWARD, "device")
    page.set_viewport_size(PHONE | {"width": 320})
    person = gallery.person(AWKWARD).id
    paths = ["", "people", f"people/{person}", f"people/{person}/delete", f"enrol?person={person}"]
    paths += ["review", "review?unknown=1", f"sightings/{third.sighting}", "history", "audit"]
    paths += ["cameras", f"camera?source={quote(AWKWARD)}", "notifications", "start"]
    for path in [*paths, "events", "day", "settings", "try"]:
        go(page, path)
        assert page.evaluate(FAULTS) == [], path
        assert AWKWARD in (text := page.inner_text("main")), path
        assert not JARGON.findall(text), path
    go(page, "enrol")
    page.get_by_label("Name", exact=True).fill("a/b?")
    expect(page.locator("#names option")).to_have_attribute("value", AWKWARD)
