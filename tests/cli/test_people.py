import csv
import io

import pytest

from tests.support.command import records, refusal, run

NAMES = ["李雷", "a/b?c", 'O\'Neil, "Jo"', "<b>x</b>", "[red]x[/blue]", "=1+1", ":smile:", "-x"]


@pytest.mark.parametrize("name", NAMES)
def test_any_name_works_and_stays_text(name, vector):
    assert name in run("enroll", "--", name, vector(name)).out
    assert name in run("verify", f"--source={name}", "--", name, vector(name)).out
    for command in (("people",), ("show", "--", name), ("events",), ("status",)):
        assert name in run(*command).out
    (row,) = csv.DictReader(io.StringIO(run("events", "--csv").out))
    defused = "'" + name if name[0] in "=-" else name
    assert (row["person"], row["claimed"], row["source"]) == (defused,) * 3


def test_details_cannot_steer_the_terminal(vector):
    run("enroll", "Ada", vector("Ada"), "--detail", "note=\x1b[2J\u202eoops")
    assert "note: \\x1b[2J\\u202eoops" in run("show", "Ada").out


def test_columns_line_up_under_wide_letters(vector):
    for name in ("Adam", "李雷"):
        run("enroll", name, vector(name))
    _, adam, lei = run("people").out.splitlines()
    assert adam.removeprefix("Adam") == lei.removeprefix("李雷")


def test_search_rename_and_merge(vector):
    for name, face in (("Ada", "Ada"), ("A. King", "Ada"), ("Bob", "Bob")):
        run("enroll", name, vector(face))
    assert [person["name"] for person in records("people", "a", "--offset", 1)] == ["Ada"]
    assert "merge" in refusal("rename", "A. King", "ada")
    assert records("merge", "a. king", "ada") == [{"person": "Ada", "merged": "A. King"}]
    assert run("rename", "bob", "Robert ").out == "Renamed Bob to Robert.\n"
    assert [(p["name"], p["enrolled"]) for p in records("people")] == [("Ada", 2), ("Robert", 1)]


def test_forget_leaves_nothing_and_is_all_or_nothing(vector, tmp_path):
    for name in ("Wilhelmina", "Bob"):
        run("enroll", name, vector(name))
        run("verify", name, vector(name))
    refusal("forget", "Bob", "Nobody", "--yes")
    assert records("forget", "wilhelmina", "--yes") == [{"forgotten": "Wilhelmina"}]
    assert [event["person"] for event in records("events")] == ["Bob"]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("gallery.db*"))
    assert b"Bob" in stored
    assert b"ilhelmina" not in stored


def test_no_formula_hides_behind_a_semicolon(vector):
    run("enroll", "Ada", vector("Ada"))
    run("verify", "Ada", vector("Ada"), "--source", "door;=1+1")
    assert "door;'=1+1" in run("events", "--csv").out
