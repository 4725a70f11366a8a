"""Progress of long work, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from stillme.cli.output import tell

_LINE_EVERY = 10  # seconds


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `report(done, total)`. A log gets a line now and then in place of a bar."""
    if not sys.stderr.isatty():
        yield _occasional_lines(label)
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results that are piped must stay in the pipe
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _occasional_lines(label: str) -> Callable[[int, int], None]:
    """Quick work prints nothing. Work that has printed a line also prints its last."""
    due, unfinished = time.monotonic() + _LINE_EVERY, False

    def report(done: int, total: int) -> None:
        nonlocal due, unfinished
        if time.monotonic() >= due or (unfinished and done == total):
            due, unfinished = time.monotonic() + _LINE_EVERY, done < total
            tell(f"{label}: {done:,} of {total:,}")

    return report


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage in turn. Once the work has proved long, a log gets each stage's name."""
    long_from = time.monotonic() + _LINE_EVERY
    bars: dict[str, Callable[[int, int], None]] = {}
    with ExitStack() as showing:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                showing.close()
                if not sys.stderr.isatty() and time.monotonic() >= long_from:
                    tell(stage)
                bars[stage] = showing.enter_context(progress_bar(stage))
            bars[stage](done, total)

        yield report
