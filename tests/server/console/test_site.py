"""Cameras, access and the audit log."""

import re
from datetime import date, timedelta

from tests.server.console.operators import value_of, words
from tests.support.liveness import printed_photo
from tests.support.photos import encoded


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
        "Suspended: no → yes.*?by the key STILLME_API_KEY", words(operator.get("/audit"))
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
