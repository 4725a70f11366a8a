"""Cameras, access, the audit log, and who came when."""

import csv
import io
import re
from datetime import date, datetime, timedelta
from html import unescape

from tests.server.console.operators import value_of, words
from tests.support.liveness import printed_photo
from tests.support.photos import encoded


def rows_of(response):
    assert response.content.startswith(b"\xef\xbb\xbf")
    return [*csv.reader(io.StringIO(response.content.decode("utf-8-sig")))][1:]


def test_a_refused_camera_keeps_its_name_and_not_its_password(operator, gallery):
    fields = {"name": "Porch", "url": "rtsp://admin:hunter2@127.0.0.1:port/"}
    for more, cause in (({}, "choose whether"), ({"stranger_minutes": "0"}, "must look like")):
        refused = operator.post("/cameras", **fields, **more)
        assert cause in words(refused) and "hunter2" not in refused.text
        assert value_of(refused, "name") == "Porch"
    assert gallery.sources() == []


def test_a_cameras_page_saves_only_what_was_edited(server, operator, gallery):
    server.keyring.create("door", "device")
    was = value_of(operator.get("/camera", source="door"), "was")
    gallery.set_source("door", liveness="require")  # by another admin, meanwhile
    fields = {"enabled": "on", "liveness": "check", "stranger_minutes": 0, "one_in": 5000}
    edges = {"left": 25, "top": 0, "right": 100, "bottom": 100}
    assert "Saved" in words(operator.post("/camera?source=door", was=was, **fields, **edges))
    door = gallery.source("door")
    assert (door.liveness, door.false_accept_rate) == ("require", 0.0002)
    assert door.region == (0.25, 0, 1, 1)


def test_access_is_limited_and_the_log_says_by_whom(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    for last_day, accepted in ((date.today(), True), (date.today() - timedelta(1), False)):
        page = operator.post("/people/1/standing", last_day=last_day)
        assert value_of(page, "last_day") == str(last_day)
        assert bool(gallery.verify("Ada", crowd.face("Ada"))) == accepted
    operator.post("/people/1/standing", suspended="on", quiet="on")
    assert "Ada Suspended Not announced" in words(operator.get("/people"))
    assert re.search(
        "suspended: no → yes.*?by the key STILLME_API_KEY", words(operator.get("/audit"))
    )


def test_only_a_webcam_shot_is_checked_for_liveness(operator, gallery, orl, liveness_model):
    gallery.enroll("Ada", orl(1, 1))
    shot = {"shot.jpg": encoded(printed_photo(orl(1, 1)))}
    assert "Ada Accepted" in words(operator.post("/try", shot))
    assert "Not accepted" in words(operator.post("/try", shot, webcam="1"))


def test_a_keys_limit_is_edited(server, operator):
    server.keyring.count_failures(server.keyring.create("door", "device")[0], 8)
    assert "Stricter after failures" in words(operator.get("/settings"))
    saved = words(operator.post("/keys/limit", key="door", limit=600))
    assert "600 failures an hour" in saved and "after failures" not in saved


def test_events_are_chosen_by_day_and_downloaded_with_names_as_text(operator, gallery, crowd):
    crowd.enroll(gallery, "=Zoë", "Ben", "Cy")
    midnight = datetime.combine(date.today(), datetime.min.time())
    for name, hours in (("=Zoë", 17), ("Ben", -0.01), ("stranger", 9), ("=Zoë", 0), ("Cy", 24)):
        gallery.identify(crowd.face(name), at=(midnight + timedelta(hours=hours)).astimezone())
    today = {"from": date.today(), "to": date.today()}
    assert "3 events" in words(operator.get("/events", **today))
    first, last = (f"{date.today()} {time}:00:00" for time in ("00", "17"))
    accepted = rows_of(operator.get("/events/csv", outcome="accepted", **today))
    assert [row[:2] for row in accepted] == [[first, "'=Zoë"], [last, "'=Zoë"]]
    assert gallery.audit(limit=1)[0].action == "export events"
    assert "=Zoë 00:0017:002 Ben Not seen Cy Not seen" in words(operator.get("/day"))
    assert rows_of(operator.get("/day/csv"))[:2] == [
        ["'=Zoë", first, last, "2"],
        ["Ben", "", "", "0"],
    ]
    assert operator.get("/events", to="yesterday").status_code == 422


def test_arrivals_repeat_no_row_on_the_next_page(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    crowd.visit(gallery, "Ada", times=53)
    onward = re.search(r'rel="next" href="/console([^"]*)"', operator.get("/events").text)[1]
    crowd.visit(gallery, "Ada", times=5)
    assert operator.get(unescape(onward)).text.count("<time") == 3
