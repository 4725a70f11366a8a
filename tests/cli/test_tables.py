from PIL import Image

from stillme.cli import progress
from tests.support.command import run


def test_an_event_without_a_face_shows_no_score(office):
    Image.new("RGB", (64, 64)).save("blank.png")
    run("verify", "Ada", "blank.png", code=1)
    table = run("events").out
    assert "no face" in table and "-1.000" not in table


def test_the_audit_log_shows_whole_numbers_as_typed(vector):
    run("enroll", "Ada", vector("Ada"))
    run("config", "event_days", "400")
    assert run("audit").out.splitlines()[1].split()[-2:] == ["event_days=90", "event_days=400"]


def test_long_work_logs_the_start_of_each_stage(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_EVERY", 0)
    with progress.progress_bars() as report:
        report("Writing", 0, 1)
    assert capsys.readouterr().err.splitlines()[0] == "Writing"


def test_progress_that_was_logged_is_logged_to_its_end(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_EVERY", 0)
    with progress.progress_bar("Reading") as report:
        monkeypatch.setattr(progress, "_LINE_EVERY", 3600)
        for done in (1, 2, 3):
            report(done, 3)
    assert capsys.readouterr().err.splitlines() == ["Reading: 1 of 3", "Reading: 3 of 3"]
