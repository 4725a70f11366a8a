"""Running the `stillme` command, in this process or in a guarded one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import stillme
from stillme.cli import main

_IMPORTED_FROM = Path(__file__).parent / "guard", Path(stillme.__file__).parents[1]


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        """As strict JSON Lines, where NaN and Infinity are errors."""
        return [json.loads(line, parse_constant=_refuse) for line in self.out.splitlines()]


def _refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def run(*arguments, code=0, stdin=b""):
    """Fails unless the exit code is `code` (any, for None), and on a traceback."""
    out, err = io.StringIO(), io.StringIO()
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
    ):
        actual = main([str(argument) for argument in arguments])
    ran = Ran(actual, out.getvalue(), err.getvalue())
    assert "Traceback" not in ran.err, ran.err
    assert code in (None, ran.code), ran
    return ran


def records(*arguments, **options):
    return run(*arguments, "--json", **options).lines


def refusal(*arguments, **options):
    """The message of a command that must fail."""
    return run(*arguments, code=2, **options).err


class Guarded:
    """Child processes with a clean environment and home, which can reach only `allows`."""

    def __init__(self, folder, allows="", **variables):
        self.home, self._log = folder / "home", folder / "guard.log"
        self.home.mkdir()
        kept = ("PATH", "LANG", "STILLME_MODELS", "OMP_NUM_THREADS")
        kept += tuple(name for name in os.environ if name.startswith("OPENBLAS_"))  # same sums
        self.environment = {name: os.environ[name] for name in kept if name in os.environ} | {
            "HOME": str(self.home),
            "PYTHONPATH": os.pathsep.join(map(str, _IMPORTED_FROM)),
            "GUARD_LOG": str(self._log),
            "GUARD_ALLOWS": allows,
            **variables,
        }

    def python(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=300
        )
        return Ran(done.returncode, done.stdout, done.stderr)

    def run(self, *arguments):
        return self.python("-m", "stillme", *arguments)

    @property
    def blocked(self):
        lines = self._log.read_text().splitlines()
        assert "armed" in lines
        return [line for line in lines if line != "armed"]
