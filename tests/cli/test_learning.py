import pytest

from stillme import Gallery
from tests.support.command import records, refusal, run


@pytest.fixture(autouse=True)
def visited(place, crowd):
    with Gallery(place) as gallery:
        crowd.enroll(gallery, "Ada", "Bob", "Cy")
        crowd.visit(gallery, "Ada", "Bob", "Cy", times=8)


def faces(name="Ada"):
    return [face["id"] for face in records("show", name)[0]["faces"]]


def test_update_dry_run_history_and_undo():
    enrolled = faces()
    assert records("update", "--dry-run")[0]["learned"]
    assert "Dry run" in run("update", "--dry-run").out
    assert (faces(), records("history")) == (enrolled, [])
    (update,) = records("update")
    assert len(faces()) > 1
    assert update["learned"][0]["reason"] in run("history").out
    assert {change["person"] for change in records("history", "Bob")[0]["learned"]} == {"Bob"}
    assert "newest change" in refusal("undo", update["id"] + 1)
    assert f"Undid update {update['id']}" in run("undo", update["id"]).out
    assert faces() == enrolled
    assert "undone" in run("history").out


def test_reject_and_reset():
    enrolled = faces()
    run("update")
    wrong = faces()[-1]
    assert f"Rejected template {wrong}" in run("reject", "--template", wrong).out
    run("update")
    assert wrong not in faces()
    run("reset", "ada")
    assert faces() == enrolled


def test_review_only_holds_every_change_for_approval():
    run("config", "review-only", "yes")
    assert records("update")[0]["learned"] == []
    first, second = records("review", "--limit", 2)
    assert first["held_reason"] in run("review").out
    (learned,) = records("confirm", first["id"], first["held_for"])[0]["learned"]
    assert learned["template"] in faces(first["held_for"])
    run("reject", second["id"])
    assert not {first["id"], second["id"]} & {held["id"] for held in records("review")}


def test_purge():
    assert records("purge", "--yes") == [{"sightings": 24}]
    assert records("status")[0]["sightings"] == 0


def test_events_are_paged_and_filtered(monkeypatch):
    monkeypatch.setattr("stillme.cli.events._PAGE", 5)
    ids = [event["id"] for event in records("events")]
    assert ids == sorted(set(ids))
    assert len(ids) == len(run("events", "--csv").out.splitlines()) - 1 == 24
    assert [e["id"] for e in records("events", "--after", ids[3], "--limit", 7)] == ids[4:11]
    assert [event["person"] for event in records("events", "--person", "bob")] == ["Bob"] * 8
    latest = run("events", "--limit", 2).out.splitlines()[1:]
    assert [int(line.split()[0]) for line in latest] == ids[-2:]


def test_the_same_frame_again_and_again_counts_once(vector):
    run("enroll", "Di", vector("Di"))
    run("identify", *[vector("Di")] * 12)
    run("update")
    assert len(faces("Di")) <= 2
