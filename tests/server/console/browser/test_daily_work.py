"""Who came and when, whether it is learning, and finding people."""

import csv
import io
from datetime import date, datetime, time, timedelta
from unittest.mock import patch

from playwright.sync_api import expect

from stillme import Face
from tests.server.console.browsers import downloaded, expect_notice, follow, go, press, upload
from tests.support.command import run

DAY = date.today() - timedelta(days=3)
PICTURED = """async (images) => {
    const answers = await Promise.all(images.map((image) => fetch(image.src)));
    return answers.map((answer) => answer.headers.get("Content-Type") === "image/jpeg");
}"""


def at(hours):
    return (datetime.combine(DAY, time()) + timedelta(hours=hours)).astimezone()


def csv_rows(page):
    content = downloaded(page, "Download CSV")
    assert content.startswith(b"\xef\xbb\xbf")
    return [*csv.reader(io.StringIO(content.decode("utf-8-sig")))][1:]


def test_events_are_chosen_counted_and_downloaded_and_each_day_is_summed_up(page, gallery, crowd):
    with patch("time.time", return_value=at(-1).timestamp()):
        crowd.enroll(gallery, "=Zoë", "Ben", "Cy")
    crowd.enroll(gallery, "Newcomer")
    gallery.set_details("Ben", {"=staff": 104})
    visits = [("=Zoë", 17), ("Ben", -0.01), ("stranger", 9), ("=Zoë", 8), ("Cy", 24)]
    for name, hours in visits:
        gallery.identify(crowd.face(name), at=at(hours), source="door")
    gallery.identify(crowd.face("Ben"), at=at(12), source="gate")
    follow(page, "Events")
    expect(page.locator("caption")).to_have_text("6 events")
    for label in ("From", "To"):
        page.get_by_label(label, exact=True).fill(str(DAY))
    page.get_by_label("Camera").select_option("door")
    page.get_by_label("Decision").select_option("Accepted")
    press(page, "Filter")
    expect(page.locator("#events time")).to_contain_text(["17:00", "08:00"])
    expect(page.locator("caption")).to_have_text("2 events")
    first, last = f"{DAY} 08:00:00", f"{DAY} 17:00:00"
    assert [row[:2] for row in csv_rows(page)] == [[first, "'=Zoë"], [last, "'=Zoë"]]
    assert gallery.audit(limit=1)[0].action == "export events"

    follow(page, "By day")
    page.get_by_label("Day", exact=True).fill(str(DAY))
    page.get_by_label("Camera").select_option("door")
    press(page, "Show")
    expect(page.locator("#day td")).to_have_text(
        [
            "=Zoë",
            "08:00",
            "17:00",
            "2",
            "Ben",
            "Not seen",
            "Cy",
            "Not seen",
            "Newcomer",
            "Enrolled later",
        ]
    )
    assert csv_rows(page)[:2] == [
        ["'=Zoë", first, last, "2", str(DAY), ""],
        ["Ben", "", "", "0", str(DAY), "104"],
    ]

    wrong = next(event.sighting for event in gallery.events() if event.at == at(17))
    go(page, f"people/{gallery.person('=Zoë').id}")
    press(page, f"Reject visit {wrong}")
    expect(page.locator(".heading")).to_contain_text(f"last seen {DAY.day} {DAY:%b}, 08:00")
    go(page, f"day?day={DAY}")
    expect(page.locator("#day tr", has_text="Zoë").locator("td")).to_have_text(
        ["=Zoë", "08:00", "08:00", "1"]
    )
    go(page, "events?name=zoe")
    expect(page.locator("#events .tag")).to_have_text(["Accepted, then rejected", "Accepted"])
    assert csv_rows(page)[-1][:5] == [last, "", "yes", "yes", "'=Zoë"]
    gallery.undo()
    assert not any(event.rejected for event in gallery.events())
    go(page, "day?day=2020-01-01")
    expect_notice(page, "not kept for that long")


def test_events_appear_as_they_happen_and_arrivals_repeat_no_row(page, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    follow(page, "Events")
    expect(page.locator(".empty")).to_be_visible()
    crowd.visit(gallery, "Ada", times=53)
    expect(page.locator("caption")).to_have_text("53 events")
    follow(page, "Next")
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    crowd.visit(gallery, "Ada", times=5)
    page.reload()
    expect(page.locator("#events tbody tr")).to_have_count(3)


def test_a_csvs_columns_are_shown_and_handed_over_with_the_pictures(page, gallery, photo, tmp_path):
    rows = ["id,name,photo,department", "7,Ann Lee,1.jpg,Sales", "8,Ann Lee,2.jpg,Stores"]
    rows += ["8,Ann Lee,3.jpg,Stores"]
    (tmp_path / "staff.csv").write_text("\n".join(rows))
    for number, content in enumerate([photo(1), photo(2), photo(2, 2)], 1):
        (tmp_path / f"{number}.jpg").write_bytes(content)
    run("enroll", "--from", tmp_path / "staff.csv", "--gallery", gallery.location)
    sales, stores = gallery.names
    gallery.verify(sales, photo(1, 3), at=at(9), source="door")
    gallery.verify(sales, photo(9), at=at(10), source="door")  # whose picture is not theirs to have
    page.reload()
    expect(page.locator(".roster strong")).to_have_text([sales, stores])
    go(page, "enrol?name=Lee, Änn")
    upload(page, ann=photo(7))
    press(page, "Enrol")
    expect_notice(page, f"{sales} has almost the same name")
    go(page, f"people/{gallery.person(sales).id}")
    expect(page.locator(".facts")).to_contain_text("Sales")

    handed = page.context.new_page()
    handed.set_content(downloaded(page, "Download").decode())
    expect(handed.locator("body")).to_contain_text("department: Sales")
    expect(handed.locator("li").first).to_contain_text(f"{DAY:%d %b %Y}, 09:00")
    expect(handed.locator("ul").first.locator("li")).to_have_count(1)
    assert handed.evaluate("[...document.images].map((i) => i.naturalWidth > 0)") == [True, True]
    assert gallery.audit(name=sales, limit=1)[0].action == "export"


def test_the_overview_shows_each_cameras_named_and_missed_members(page, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    for name in ("Ada", "Ben", "stranger"):
        gallery.identify(crowd.face(name), at=at(9), source="door")
    gallery.configure(threshold=0.95)
    for hours in range(30, 35):
        gallery.identify(crowd.face("Ada"), at=at(hours), source="gate")
    gallery.configure(threshold=None)
    gallery.set_source("gate", false_accept_rate=1e-6)
    used = gallery.identify(crowd.face("Ada"), source="gate", learn=False)[0].threshold
    checked = gallery.verify("Ben", crowd.face("Ben"), at=at(10), source="door").threshold
    follow(page, "Overview")
    expect(page.locator("li", has_text="door")).to_contain_text(f"{checked:.2f} to check a name")
    figures = page.locator("#days tbody td:not(:first-child)")
    expect(figures).to_have_text([*"05050", *"30301"])
    follow(page, "gate")
    expect(figures).to_have_text([*"05050"])
    expect(page.locator("li", has_text="gate")).to_contain_text(f"{used:.2f} to name")
    expect(page.locator("li", has_text="Often missed")).to_contain_text("5 of the last 6 visits")
    follow(page, "Ada")
    expect(page.get_by_role("button", name="Confirm visit")).to_have_count(5)


def test_every_card_and_learned_face_has_a_picture_and_history_only_changes(page, gallery, crowd):
    crowd.enroll(gallery, "Ben")
    crowd.visit(gallery, "Ada", times=6)  # as a stranger, whose pictures are not kept
    crowd.enroll(gallery, "Ada")
    gallery.configure(review_only=True)
    crowd.visit(gallery, "Ada", times=2)
    gallery.update()
    go(page, "review")
    assert set(page.locator("#held img").evaluate_all(PICTURED)) == {True}
    page.get_by_role("button", name="Confirm visit").first.click()
    expect_notice(page, "Confirmed as Ada")
    gallery.configure(review_only=False)
    crowd.visit(gallery, "Ada", "Ben", times=2)
    assert gallery.update().learned
    go(page, f"people/{gallery.person('Ada').id}")
    assert set(page.locator("#learned img").evaluate_all(PICTURED)) == {True}

    crowd.visit(gallery, "stranger")
    follow(page, "Overview")
    press(page, "Update now")
    expect_notice(page, "0 learned")
    follow(page, "History")
    expect(page.locator(".timeline h2")).to_contain_text(["Update", "Confirm", "Update"])
    expect(page.locator(".timeline > li")).to_have_count(3)
    page.get_by_role("button", name="Undo confirm").click()
    expect_notice(page, "Undid confirm")
    assert "confirmed" not in [face.origin for face in gallery.templates("Ada")]


def test_returning_faces_are_paged_and_members_among_them_are_pointed_out(page, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    gallery.configure(threshold=0.95)
    crowd.visit(gallery, "Ada", times=3)
    for number in [*range(21)] * 2:
        gallery.identify(Face(crowd.vector(f"courier {number}", 0.4)))
    go(page, "review?unknown=1")
    expect(page.locator(".unknown").first).to_contain_text("The nearest person is")
    follow(page, "Next")
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    member = page.locator(".unknown", has_text="Probably Ada, missed 3 times")
    member.get_by_label("Who is this?").fill("Cy")
    member.get_by_label("Who is this?").press("Enter")
    expect(member.get_by_role("alert")).to_contain_text("it looks like Ada")
    press(page, "Confirm as them")
    expect_notice(page, "Confirmed as Ada")
    page.get_by_label("Who is this?").fill("Cy")
    page.get_by_label("Who is this?").press("Enter")
    expect_notice(page, "Enrolled Cy")
    assert [(p.name, p.learned) for p in gallery.people()] == [("Ada", 1), ("Ben", 0), ("Cy", 0)]


def test_people_are_sorted_searched_and_paged_as_a_reader_expects(page, gallery, crowd):
    names = ["Anne-Marie O’Brien", "ben", "Émile", "José García"]
    everybody = [*names, *(f"Staff {number}" for number in range(50))]
    gallery.enroll_many((name, crowd.vector(name)) for name in reversed(everybody))
    page.reload()
    assert page.locator(".roster strong").all_inner_texts()[:4] == names
    expect(page.locator(".pager")).to_contain_text("Page 1 of 2")
    for search, found in (("garcia jose", 3), ("o'brien anne marie", 0)):
        page.get_by_label("Search by name").fill(search)
        press(page, "Search")
        expect(page.locator(".roster strong")).to_have_text([names[found]])


def test_trying_a_photo_lists_the_closest_people_under_a_heading(page, gallery, photo):
    gallery.enroll("Ada", photo(1))
    go(page, "try")
    upload(page, ada=photo(1, 3))
    press(page, "Try it")
    expect(page.locator(".result").get_by_role("heading")).to_have_text(["Ada", "Closest people"])


def test_a_browser_in_another_time_zone_is_told_whose_times_it_sees(browser, page):
    expect(page.get_by_text("not this device’s time zone")).to_be_hidden()
    state = page.context.storage_state()
    with browser.new_context(storage_state=state, timezone_id="Pacific/Chatham") as abroad:
        (tab := abroad.new_page()).goto(page.url)
        expect(tab.get_by_text("not this device’s time zone")).to_be_visible()
