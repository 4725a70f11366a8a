import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer

from stillme import Gallery
from stillme.cli import main
from stillme.cli.app import COMMANDS, build_app
from tests.support.command import records, refusal, run

MANUAL = (Path(__file__).parents[2] / "docs" / "cli.md").read_text("utf-8")
ELSEWHERE = {"serve", "keys", "sources", "webhooks", "watch", "evaluate"}  # on pages of their own
BUILT = typer.main.get_command(build_app()).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    assert re.search(rf"^\| `stillme {name}\b", MANUAL, re.MULTILINE)
    assert "Usage:" in run(name, "--help").out
    options = {option for parameter in BUILT[name].params for option in parameter.opts}
    if name not in ELSEWHERE:
        assert "--json" in options
        for option in (option[2:] for option in options if option.startswith("--")):
            assert re.search(rf"--(no-)?{option}\b", MANUAL), option


def test_help_loads_nothing_heavy():
    script = "import sys; from stillme.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "stillme.cli.enroll" in loaded
    assert not {"numpy", "sqlalchemy", "rich", "PIL", "openvino", "fastapi"} & set(loaded)


def test_verify_loads_no_library_that_it_does_not_need(office, orl):
    script = "import sys; from stillme.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "verify", "Ada", orl(1, 3)]
    loaded = subprocess.check_output(command, text=True).split()
    assert loaded[:3] == ["Accepted", "as", "Ada"]
    assert not {"scipy", "sklearn", "matplotlib", "huggingface_hub", "fastapi"} & set(loaded)


def test_version():
    assert run("--version").out == f"stillme {version('stillme')}\n"


def test_shared_options_stand_before_or_after_the_command(vector, place):
    run("--gallery", "other.db", "enroll", "Ada", vector("Ada"))
    assert run("--json", "people", "--gallery", "other.db").lines[0]["name"] == "Ada"
    assert records("-g", "missing.db", "people", "-g", "other.db")[0]["name"] == "Ada"
    assert "is empty" in refusal("--gallery", "", "people")
    assert not place.exists()


@pytest.mark.parametrize(
    "command",
    [
        *("verify Ada a.jpg", "identify a.jpg", "update", "people", "show Ada", "status"),
        *("config", "config max_templates 4", "events", "rename A B", "merge A B", "history"),
        *("forget Ada --yes", "undo", "review", "confirm 1 Ada", "reject 1", "reset Ada"),
        *("purge --yes", "backup b.db", "export e.zip", "reembed bsif", "encrypt"),
    ],
)
def test_other_commands_create_no_gallery(command, tmp_path):
    assert "no gallery" in refusal(*command.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("verfy", "verify"),
        ("verify Ada", "PHOTO"),
        ("verify Eve a.jpg", "Eve"),
        ("verify Ada a.jpg", "a.jpg"),
        ("verify Ada a.npy", "a.npy"),
        ("verify Ada a.jpg --at yesterday", "2024-02-01"),
        ("identify .", "no photos"),
        ("enroll Ada", "PHOTO"),
        ("enroll Ada --from .", "no NAME"),
        ("enroll Ada a.jpg --detail team", "NAME=VALUE"),
        ("enroll Ada a.jpg --model bsif", "stillme reembed"),
        ("enroll --from=", "empty"),
        ("enroll --from missing", "missing"),
        ("enroll --from gallery.db", "not a folder"),
        ("import", "PATH"),
        ("import gallery.db", "not a whole stillme export"),
        ("config colour red", "no setting"),
        ("config max_templates many", "whole number"),
        ("config false_accept_rate=0,01", "0.001"),
        ("config policy=wise", "no policy"),
        ("confirm 99999999999999999999999 Ada", "no sighting"),
        ("events --after 99999999999999999999999", "count"),
        ("events --csv --json", "choose one"),
        ("reject", "either"),
        ("undo", "nothing to undo"),
        ("forget Ada", "--yes"),
        ("purge", "--yes"),
        ("backup gallery.db", "gallery.db"),
        ("models wise", "no model"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(command, cause, vector):
    run("enroll", "Ada", vector("Ada"))
    before = records("status"), records("show", "Ada")
    assert cause in refusal(*command.split())
    assert (records("status"), records("show", "Ada")) == before


def test_a_fault_is_not_mistaken_for_a_refusal_and_shows_no_locals(vector, monkeypatch, capsys):
    def broken(*_, **__):
        secret = "hunter" + "2"
        raise RuntimeError(len(secret))

    run("enroll", "Ada", vector("Ada"))
    monkeypatch.setattr(Gallery, "verify", broken)
    assert main(["verify", "Ada", str(vector("Ada"))]) == 2
    err = capsys.readouterr().err
    assert "RuntimeError" in err
    assert "hunter2" not in err


def test_escape_sequences_in_arguments_stay_text(vector):
    run("enroll", "Ada", vector("Ada"))
    wipe = "\x1b]0;x\x07\x9b2J"
    for command in (("identify", wipe), ("enroll", wipe, vector("Eve")), ("status", wipe), (wipe,)):
        message = refusal(*command)
        assert "2J" in message
        assert not set(message) & set("\x1b\x07\x9b")
