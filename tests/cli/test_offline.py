import json

from tests.support.command import Guarded

# One child runs them all, as most of a command's time goes into starting Python.
SCRIPT = """
import json, sys
from stillme.cli import main
for command in json.loads(sys.argv[1]):
    if main(command):
        sys.exit(f"{command} failed")
"""


def test_the_main_commands_attempt_no_connection_and_leave_no_telemetry(tmp_path, tree, orl):
    folder = tree({"Bob/1.pgm": (2, 1), "Cy/1.pgm": (3, 1)})
    commands = [
        ("enroll", "Ada", orl(1, 1)),
        ("enroll", "--from", folder),
        ("verify", "Ada", orl(1, 3)),
        ("identify", folder),
        *(("update",), ("status",), ("people",), ("events", "--csv"), ("models", "--fetch")),
        *(("backup", "copy.db"), ("export", "all.zip"), ("import", "all.zip")),
        *(("reembed", "bsif"), ("forget", "Ada", "--yes"), ("--version",)),
    ]
    child = Guarded(tmp_path)
    ran = child.python("-c", SCRIPT, json.dumps(commands, default=str))
    assert ran.code == 0, ran.err
    assert child.blocked == []
    written = [path for path in child.home.rglob("*") if path.is_file()]
    assert "gallery.db" in [path.name for path in written]
    assert [p for p in written if "stillme" not in p.relative_to(child.home).parts] == []


def test_the_guard_records_and_blocks_a_connection(tmp_path):
    script = "import socket as s; own = s.create_server(('127.0.0.1', 0))\n"
    child = Guarded(tmp_path)
    ran = child.python("-c", script + "s.socket().connect(own.getsockname())")
    assert "PermissionError" in ran.err
    assert child.blocked == ["blocked socket.connect 127.0.0.1"]
