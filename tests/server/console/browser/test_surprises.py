"""Warnings, pages that were left open, forms that are sent twice, and several tabs."""

import pytest
from PIL import ImageEnhance
from playwright.sync_api import expect

from tests.server.console.browsers import (
    another_tab,
    expect_notice,
    follow,
    go,
    keep_clicking,
    press,
    upload,
)
from tests.support.photos import encoded, portrait


def card_of(page, sighting):
    return page.locator("#held > li", has=page.get_by_label(f"Tick face {sighting}", exact=True))


def test_all_doubts_are_shown_together_and_only_those_shown_are_waived(page, gallery, photo):
    gallery.enroll("Ben", photo(2))
    dark = encoded(ImageEnhance.Brightness(portrait(1, 1, 224)).enhance(0.13))
    go(page, "enrol?name=Ada")
    upload(page, dark=dark, ben=photo(2, 2))
    press(page, "Enrol")
    expect_notice(page, "too dark; ben.jpg: it looks like Ben, who is already enrolled")

    press(page, "Remove ben.jpg")
    press(page, "Enrol")
    page.get_by_label("Enrol anyway").check()
    gallery.enroll("Cy", dark, force=True)  # by another admin: a reason that was not shown
    press(page, "Enrol")
    expect_notice(page, "it looks like Cy")
    assert gallery.names == ["Ben", "Cy"]
    page.get_by_label("Enrol anyway").check()
    keep_clicking(page, "Enrol")
    expect_notice(page, "Enrolled Ada")


def test_a_stale_settings_tab_reverts_nothing(page, gallery):
    follow(page, "Settings")
    tab = another_tab(page)
    tab.get_by_label("Strangers let in").select_option(label="At most 1 in 100,000")
    tab.get_by_label("Review only").check()
    press(tab, "Save")
    expect_notice(tab, "Saved")
    page.locator("[name=event_days]").fill("120")
    press(page, "Save")
    expect_notice(page, "Saved")
    expect(page.get_by_label("Review only")).to_be_checked()
    assert (gallery.settings.false_accept_rate, gallery.settings.event_days) == (1e-5, 120)


def test_a_stale_card_rules_on_nobody_else(page, gallery, waiting):
    face = waiting["Ada"]
    go(page, "review")
    old_review, old_person = another_tab(page), another_tab(page)
    go(old_person, f"people/{gallery.person('Ada').id}")
    card = card_of(page, face)
    card.get_by_text("Somebody else, or unsure").click()
    card.get_by_label("Name").fill("Ben")
    card.get_by_label("Name").press("Enter")
    expect(card.get_by_role("alert")).to_contain_text("this face is more like Ada than like Ben.")
    card.get_by_label("Confirm anyway").check()
    card.get_by_role("button", name="Confirm as them").click()
    expect_notice(page, "Confirmed as Ben")
    for tab in (old_review, old_person):
        press(tab, f"Reject visit {face}")
        expect_notice(tab, "the page was out of date")
    assert gallery.sighting(face).confirmed_as == "Ben"


def test_a_photo_follows_a_rename_and_a_deletion_does_not_follow_a_merge(page, gallery, photo):
    gallery.enroll("Ada", photo(1))
    gallery.enroll("Ben", photo(2))
    go(page, f"people/{gallery.person('Ada').id}")
    tab = another_tab(page)
    follow(page, "Add a photo")
    expect(page.locator("h2")).to_have_text("More photos of Ada")
    tab.get_by_label("Name", exact=True).fill("Grace")
    press(tab, "Rename")
    expect_notice(tab, "Renamed")
    upload(page, more=photo(1, 3))
    press(page, "Enrol")
    expect_notice(page, "Added 1 face to Grace")

    follow(page, "Delete…")
    expect(page.locator("h1")).to_have_text("Delete Grace?")
    gallery.merge("Ben", "Grace")
    press(page, "Delete for good")
    expect_notice(page, "changed since the page was shown")
    assert gallery.names == ["Grace"]


def test_more_clicks_a_reload_and_back_repeat_nothing(page, gallery, crowd, waiting):
    go(page, "review")
    keep_clicking(page, f"Confirm visit {waiting['Ada']}")
    expect_notice(page, "Confirmed as Ada")
    assert [update.kind for update in gallery.history()] == ["confirm", "update"]

    crowd.enroll(gallery, "Cy")
    go(page, f"people/{gallery.person('Cy').id}")
    page.get_by_label("The same person as").fill("Ben")
    press(page, "Merge…")
    expect_notice(page, "no more alike than two strangers")
    keep_clicking(page, "Merge them")
    expect_notice(page, "Merged Cy")

    follow(page, "Delete…")
    keep_clicking(page, "Delete for good")
    expect_notice(page, "Deleted")
    page.go_back()
    expect(page.locator("main")).to_contain_text("may have been deleted")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert gallery.names == ["Ada"]


def test_a_key_is_made_once_can_be_copied_and_says_when_it_was_used(page, server):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    follow(page, "Settings")
    page.get_by_label("Name of a new key").fill("door")
    keep_clicking(page, "Make the key")
    expect(page.locator(".keys")).to_contain_text("never used")
    press(page, "Copy")
    assert server.keyring.check(page.evaluate("navigator.clipboard.readText()")).name == "door"
    page.reload()
    expect(page.locator(".keys")).to_contain_text("last used")
    expect(page.locator(".notice")).to_have_count(0)


@pytest.mark.parametrize(("answer", "learned"), [("keep", True), ("dismiss", False)])
def test_turning_review_only_off_asks_about_the_waiting_faces(
    page, gallery, crowd, waiting, answer, learned
):
    held = {sighting.id for sighting in gallery.review()}
    follow(page, "Overview")
    expect_notice(page, "Review only is on")
    follow(page, "Settings")
    page.get_by_label("Review only").uncheck()
    press(page, "Save")
    expect_notice(page, "for review")
    assert gallery.settings.review_only
    press(page, f"Save and {answer} them")
    expect_notice(page, "Saved.")
    crowd.visit(gallery, "Ada", "Ben")
    assert bool(held & {change.sighting for change in gallery.update().learned}) == learned


def test_the_queue_is_handled_in_bulk(page, gallery, waiting):
    go(page, "review")
    page.get_by_label(f"Tick face {waiting['Ada']}", exact=True).check()
    press(page, "Confirm the ticked")
    expect_notice(page, "Confirmed 1 of 1 face")
    press(page, "Tick all")
    press(page, "Dismiss the ticked")
    expect(page.locator(".empty")).to_be_visible()
    assert [person.learned for person in gallery.people()] == [1, 0]


def test_logging_out_from_an_old_tab_ends_every_login_and_an_ended_one_says_so(page, server):
    (first,) = page.context.cookies()
    newer = another_tab(page)
    go(newer, "login")
    newer.get_by_label("Admin key").fill(server.key)
    press(newer, "Log in")
    newer.wait_for_url("**/console/")
    (second,) = (each for each in page.context.cookies() if each["name"] == first["name"])
    press(page, "Log out")
    expect(page.locator("h1")).to_have_text("Log in")
    expect(newer.locator("h1")).to_have_text("Log in")
    for login in (first, second):
        page.context.add_cookies([login])
        go(page, "people")
        expect(page.locator("main")).to_contain_text("Your login has ended")


def test_choosing_a_file_keeps_the_webcams_shots(page, photo, tmp_path):
    go(page, "enrol")
    press(page, "Use the webcam")
    press(page, "Take a photo")
    expect(page.locator(".chosen li")).to_have_count(1)
    (tmp_path / "file.jpg").write_bytes(photo(5))
    page.locator("[name=photo]").set_input_files(tmp_path / "file.jpg")
    expect(page.locator(".chosen span")).to_have_text(["webcam-1.jpg", "file.jpg"])
