"""`watch`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from stillme.cli.matches import name_or_refusal, show_match_json
from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption
from stillme.cli.output import cell, show, tell
from stillme.cli.values import moment
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.jobs.video import TrackEvent


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="[NAME=]SOURCE...", help="Video files, webcam numbers or URLs such as rtsp://."
        ),
    ],
    rate: Annotated[
        float, typer.Option(metavar="N", help="Search at most N frames a second of each source.")
    ] = 10,
    learn: Annotated[
        bool, typer.Option(help="Keep sightings and events and learn, or store nothing.")
    ] = True,
    update_every: Annotated[
        float, typer.Option(metavar="SECONDS", help="Time between updates; 0 for none.")
    ] = 60,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When a recording began, in ISO 8601.")
    ] = None,
    false_accept_rate: Annotated[
        float | None, typer.Option(metavar="RATE", help="A stricter rate than the gallery's.")
    ] = None,
    liveness: Annotated[
        bool | None,
        typer.Option(
            help="Refuse prints and screens, where a source has no such setting. "
            "Default: on for webcams and streams."
        ),
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE", help="A camera's certificate, in PEM, to trust; repeatable."
        ),
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the people who pass in video, and learn as it goes.

    Prints one line for each face that it follows. Ctrl-C decides the open tracks, then stops.
    """
    from stillme.jobs import video

    named = [video.VideoSource.parse(source) for source in sources]
    with open_gallery(gallery) as opened, _stopped_by_signals() as stop:
        events = video.watch(
            opened,
            named,
            rate=rate,
            learn=learn,
            update_every=update_every,
            start=moment(start),
            false_accept_rate=false_accept_rate,
            liveness=liveness,
            trust=_certificates(trust or [], [source.name for source in named]),
            stop=stop,
            notify=tell,
        )
        with closing(events):
            for event in events:
                _show(event, as_json)


def _certificates(given: list[str], names: list[str]) -> dict[str, str]:
    """By source. A file that is given without a name is for the only source."""
    files = {}
    for each in given:
        name, _, file = each.partition("=")
        if name in names and file:
            files[name] = file
        elif len(names) == 1:
            files[names[0]] = each
        else:
            raise InputError(f"give --trust as NAME=FILE, with one of {', '.join(names)}")
    return files


def _show(event: TrackEvent, as_json: bool) -> None:
    match = event.match
    if as_json:
        show_match_json(match, source=event.source, at=event.at, offset=event.offset)
    else:
        sighting = "" if match.sighting is None else f", sighting {match.sighting}"
        show(
            f"{cell(event.at)}  {event.source} +{event.offset:.1f} s  "
            f"{name_or_refusal(match)} (score {match.score:.3f}{sighting})"
        )


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """The first signal stops gracefully; a second has its default effect."""
    stop = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    usual = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM) if in_main}

    def restore() -> None:
        for each, handler in usual.items():
            signal.signal(each, handler)

    def ask_to_stop(*_: object) -> None:
        stop.set()
        restore()

    for each in usual:
        signal.signal(each, ask_to_stop)
    try:
        yield stop
    finally:
        restore()
