"""The `stillme` command: parse, call, present.

Every module here is imported for `--help`, so each imports NumPy and the library only inside
its functions.
"""

import atexit
import gc
import io
import sys
import traceback
from collections.abc import Sequence

from stillme.cli.app import build_app
from stillme.cli.output import ERROR, complain
from stillme.errors import StillmeError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    if argv is None:
        argv = sys.argv[1:]
        _collect_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names it cannot encode
    try:
        build_app(argv[0] if argv else None)(argv, prog_name="stillme")
    except SystemExit as finished:
        return finished.code if isinstance(finished.code, int) else ERROR * bool(finished.code)
    except StillmeError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:
        # Python would exit with 1, which means "not accepted". No locals: they hold faces and keys.
        traceback.print_exc()
    return ERROR


def _collect_less_often() -> None:
    """A short command would spend much of its time searching its imports for cycles."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
