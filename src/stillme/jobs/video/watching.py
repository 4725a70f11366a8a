"""`watch`: a decision for each track, from a gallery that updates itself meanwhile."""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from stillme.errors import InputError, StillmeError
from stillme.gallery import Gallery
from stillme.jobs.updating import Updater
from stillme.jobs.video.deciding import TrackEvent
from stillme.jobs.video.sources import Address, VideoSource
from stillme.jobs.video.watcher import Watcher, log
from stillme.records import Update

type Sources = Address | VideoSource | Iterable[Address | VideoSource] | Mapping[str, Address]
_TICK = 0.25  # seconds between checks of the stop signal
# Seconds to wait for the database when no source is live, and when told to stop.
_PATIENCE, _PATIENCE_TO_STOP = 60.0, 3.0


def watch(
    gallery: Gallery,
    sources: Sources,
    *,
    rate: float = 10.0,
    learn: bool = True,
    update_every: float = 60.0,
    start: datetime | None = None,
    false_accept_rate: float | None = None,
    liveness: bool | None = None,
    trust: Mapping[str, Address] | None = None,
    stop: threading.Event | None = None,
    notify: Callable[[str], None] = log.info,
) -> Generator[TrackEvent]:
    """Yield an event for each face that passes in files, webcams or streams.

    At most `rate` frames a second of each are searched. The gallery is updated every
    `update_every` seconds (never, if 0) and at the end. `start` is when the recordings began.
    `liveness` says whether to check sources that have no such setting; by default, all but files.
    `trust` gives, by a source's name, the file of a certificate to trust for it.
    It ends with the sources, or once `stop` is set and the open tracks are decided. `notify`
    is told, from any thread, of updates, failures and connections lost and made.

    A source that fails leaves the others running, and its error is raised when they have ended.
    """
    if not 0 <= update_every <= 1e6:
        raise InputError(f"update_every must be 0 to 1,000,000, not {update_every}")
    named, stop = _parsed(sources, trust or {}), stop or threading.Event()
    with (
        _updating(gallery, update_every, notify) if learn else nullcontext(),
        Watcher(
            gallery,
            rate=rate,
            learn=learn,
            false_accept_rate=false_accept_rate,
            liveness=liveness,
            notify=notify,
        ) as watcher,
    ):
        for source in named:
            watcher.start(source, began=start)
        failures = yield from _events(watcher, stop, notify)
    for failure in failures:
        if not isinstance(failure, StillmeError):
            raise failure
    if failures and not stop.is_set():
        raise failures[0] if len(failures) == 1 else InputError("; ".join(map(str, failures)))


def _events(
    watcher: Watcher, stop: threading.Event, notify: Callable[[str], None]
) -> Generator[TrackEvent, None, list[Exception]]:
    failures: list[Exception] = []
    waiting_since, stopped = time.monotonic(), False
    while watcher.running:
        if stop.is_set() and not stopped:
            waiting_since, stopped = time.monotonic(), True
            for name in watcher.states():
                watcher.stop(name)
        yield from watcher.poll(_TICK)
        states = watcher.states().values()
        for state in states:
            if state.failure and state.failure not in failures:
                failures.append(state.failure)
                if watcher.running or stopped:  # otherwise it is about to be raised
                    notify(str(state.failure))
        if not watcher.storage_error or (not stopped and any(s.live for s in states)):
            waiting_since = time.monotonic()
        elif time.monotonic() - waiting_since > (_PATIENCE_TO_STOP if stopped else _PATIENCE):
            raise watcher.storage_error
    return failures


def _parsed(sources: Sources, trust: Mapping[str, Address]) -> list[VideoSource]:
    if isinstance(sources, Mapping):
        named = [VideoSource.parse(address, name) for name, address in sources.items()]
    else:
        given = [sources] if isinstance(sources, str | os.PathLike | VideoSource) else sources
        named = [s if isinstance(s, VideoSource) else VideoSource.parse(s) for s in given]
    names = [source.name for source in named]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two sources are called {name}; name each, as NAME=SOURCE")
    if not named:
        raise InputError("there is no source to watch")
    if not set(trust) <= set(names):
        raise InputError(f"a certificate is for no source; their names are {', '.join(names)}")
    return [replace(s, trust=Path(trust[s.name])) if s.name in trust else s for s in named]


@contextmanager
def _updating(gallery: Gallery, every: float, notify: Callable[[str], None]) -> Iterator[None]:
    def report(update: Update, _seconds: float) -> None:
        notify(
            f"update {update.id}: {len(update.learned)} learned, "
            f"{len(update.dropped)} dropped, {len(update.held)} held"
        )

    updater = Updater(
        gallery, every, on_update=report, on_failure=lambda e: notify(f"the update failed: {e}")
    )
    updater.start()
    try:
        yield
    finally:
        updater.stop()
    updater.catch_up()
