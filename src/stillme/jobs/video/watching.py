"""`watch`: a decision for each track, from a gallery that updates itself meanwhile."""

import logging
import os
import threading
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.util import find_spec
from queue import Empty, Queue
from typing import TYPE_CHECKING, TypeAlias

from stillme.errors import ConflictError, InputError, StillmeError
from stillme.gallery import Gallery
from stillme.gallery.samples import seconds
from stillme.jobs.video.sources import Source
from stillme.records import Match
from stillme.vision import FaceReader, find_model

if TYPE_CHECKING:
    from stillme.jobs.video.follower import Report

Address: TypeAlias = str | os.PathLike[str]
_log = logging.getLogger("stillme.watch")
_WAITING = 64  # reports; beyond that a slow caller makes live sources drop frames


@dataclass(frozen=True)
class TrackEvent:
    """The decision on one track. The time, and the match's box, are those of its best frame."""

    source: str
    at: datetime
    offset: float  # seconds from the start of the recording, or of watching
    match: Match


def watch(
    gallery: Gallery,
    sources: Address | Iterable[Address] | Mapping[str, Address],
    *,
    rate: float = 10.0,
    learn: bool = True,
    update_every: float = 60.0,
    start: datetime | None = None,
    false_accept_rate: float | None = None,
    stop: threading.Event | None = None,
    notify: Callable[[str], None] = _log.info,
) -> Generator[TrackEvent, None, None]:
    """Yield an event for each face that passes in files, webcams or streams.

    At most `rate` frames a second of each are searched. The gallery is updated every
    `update_every` seconds (never, if 0) and at the end. `start` is when the recordings began.
    It ends with the sources, or once `stop` is set and the open tracks are decided. `notify`
    is told, from any thread, of updates and of connections lost and made.
    """
    if find_spec("av") is None:
        raise InputError("watching video needs the `video` extra; get it with: pip install av")
    from stillme.jobs.video.follower import TICK, Follower
    from stillme.jobs.video.frames import frames

    if not (0 < rate <= 1000 and 0 <= update_every <= 1e6):
        raise InputError("rate must be above 0 and at most 1,000, and update_every 0 to 1,000,000")
    named, settings = _parsed(sources), gallery.settings
    if settings.cropped:
        raise ConflictError("this gallery takes cropped photos, so it cannot find faces in video")
    gallery.identify([], false_accept_rate=false_accept_rate)  # a wrong rate fails now, not later
    reader = FaceReader(find_model(settings.model), threads=1)
    reports: Queue[Report] = Queue(_WAITING)
    ending, abandoned = threading.Event(), threading.Event()
    began = None if start is None else seconds(start)
    followers = [
        Follower(each, frames(each, began, ending, notify), reader, rate, reports, abandoned)
        for each in named
    ]
    updating = learn and update_every > 0
    updater = threading.Thread(
        target=_keep_updating, args=(gallery, update_every, ending, notify), daemon=True
    )
    for follower in followers:
        follower.start()
    if updating:
        updater.start()
    try:
        running = len(followers)
        while running:
            if stop is not None and stop.is_set():
                ending.set()
            try:
                report = reports.get(timeout=TICK)
            except Empty:
                continue
            if report.error:
                raise report.error
            if not report.choices:
                running -= 1
            elif gallery.settings.model != settings.model:
                raise ConflictError("the gallery has moved to another model; start watching again")
            else:
                yield from _decide(gallery, report, learn, false_accept_rate)
    finally:
        ending.set()
        abandoned.set()
        for follower in followers:
            follower.join()
        if updating:
            updater.join()
    if updating:
        _update(gallery, notify)


def _parsed(sources: Address | Iterable[Address] | Mapping[str, Address]) -> list[Source]:
    if isinstance(sources, Mapping):
        named = [Source.parse(address, name) for name, address in sources.items()]
    else:
        given = [sources] if isinstance(sources, str | os.PathLike) else sources
        named = [Source.parse(address) for address in given]
    names = [source.name for source in named]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two sources are called {name}; name each, as NAME=SOURCE")
    if not named:
        raise InputError("there is no source to watch")
    return named


def _decide(
    gallery: Gallery, report: "Report", learn: bool, false_accept_rate: float | None
) -> list[TrackEvent]:
    """Tracks that are ready together go as one photo, so that a name goes to one of them."""
    name, choices = report.source.name, report.choices
    at = datetime.fromtimestamp(max(choice.view.at for choice in choices), UTC)
    faces = [choice.face for choice in choices]
    matches = gallery.identify(
        faces, at=at, source=name, learn=learn, false_accept_rate=false_accept_rate
    )
    return [
        TrackEvent(name, at, round(choice.view.offset, 3), match)
        for choice, match in zip(choices, matches, strict=True)
    ]


def _keep_updating(
    gallery: Gallery, every: float, ending: threading.Event, notify: Callable[[str], None]
) -> None:
    while not ending.wait(every):
        try:
            _update(gallery, notify)
        except StillmeError as error:  # the database may be back by the next time
            notify(f"the update failed: {error}")


def _update(gallery: Gallery, notify: Callable[[str], None]) -> None:
    if gallery.pending and (update := gallery.update()).id is not None:
        notify(
            f"update {update.id}: {len(update.learned)} learned, "
            f"{len(update.dropped)} dropped, {len(update.held)} held"
        )
