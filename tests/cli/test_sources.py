import pytest

from tests.support.command import records, refusal, run

URL = "rtsp://admin:hunter2@door.invalid/live"


@pytest.fixture(autouse=True)
def ada(place, vector):
    run("enroll", "Ada", vector("Ada"))


def test_add_list_set_and_remove():
    said = run("sources", "add", "door", "-", "--region", "0,0,.5,1", stdin=f"{URL}\r\n".encode())
    assert "check" in said.out
    assert "already" in refusal("sources", "add", "Door")
    (door,) = records(
        "sources", "set", "door", "--liveness", "require", "--region", "none", "--off"
    )
    assert (door["liveness"], door["region"], door["enabled"]) == ("require", None, False)
    shown = run("sources", "list").out + run("sources", "list", "--json").out + run("audit").out
    assert "door.invalid" in shown and "hunter2" not in shown
    assert "no source" in refusal("sources", "set", "dor", "--on")
    assert "--region" in refusal("sources", "set", "door", "--region", "left")
    assert "hunter2" not in refusal("sources", "add", URL)
    run("sources", "remove", "door")
    assert records("sources", "list") == []


def test_enrol_from_a_sighting_then_suspend(vector):
    (seen,) = records("identify", vector("Bo"))
    run("enroll", "Bo", "--sighting", seen["sighting"])
    run("verify", "Bo", vector("Bo"))
    run("edit", "Bo", "--suspended", "--no-announced")
    assert "suspended" in run("verify", "Bo", vector("Bo"), code=1).out
    assert "never announced" in run("show", "Bo").out
    assert "suspended" in run("people").out
    run("edit", "Bo", "--no-suspended", "--ends", "2020-01-01")
    assert "(ended)" in run("identify", vector("Bo")).out
    refused = records("events", "--no-accepted", "--since", "2020-01-01")
    assert [event["refusal"] for event in refused] == ["no match", "suspended", "ended"]
    assert records("events", "--until", "2020-01-01") == []
    assert [e["action"] for e in records("audit", "--person", "Bo")][-1] == "enrol"


def test_attendance_lists_who_did_not_come(vector):
    run("enroll", "=Bo", vector("Bo"))
    run("identify", vector("Ada"), "--at", "2026-02-01T08:30")
    assert [(r["person"], r["visits"]) for r in records("attendance", "2026-02-01")] == [
        ("=Bo", 0),
        ("Ada", 1),
    ]
    assert "'=Bo,2,0,," in run("attendance", "--csv").out
    assert "do not look like" in run("merge", "=Bo", "Ada").err
