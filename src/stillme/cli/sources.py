"""`sources`: cameras and devices, and their settings."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption
from stillme.cli.output import show_json, show_outcome, show_table, tell
from stillme.errors import InputError, SettingsError

if TYPE_CHECKING:
    from stillme.records import Source

sources = typer.Typer(
    help="Add, list, change and remove cameras and devices.", no_args_is_help=True
)

_URL_HELP = "An rtsp, rtmp or http(s) URL for `serve` to watch; - reads it from stdin."
_Name = Annotated[str, typer.Argument(metavar="NAME", help="A camera, or a device key.")]
_Liveness = Annotated[
    str | None,
    typer.Option(metavar="off|check|require", help="Default: check for cameras and device keys."),
]
_Rate = Annotated[
    str | None, typer.Option(metavar="RATE", help="A stricter rate than the gallery's.")
]
_Region = Annotated[
    str | None,
    typer.Option(metavar="L,T,R,B", help="Only faces in this part, such as 0.25,0,0.75,1."),
]
_Minutes = Annotated[
    str | None, typer.Option(metavar="N", help="Keep strangers' pictures for N minutes.")
]
_Certificate = Annotated[
    str | None, typer.Option(metavar="FILE", help="The camera's own certificate, as PEM.")
]
_Enabled = Annotated[
    bool | None, typer.Option("--on/--off", help="One that is off is neither watched nor answered.")
]


@sources.command()
def add(
    name: _Name,
    url: Annotated[str | None, typer.Argument(metavar="URL", help=_URL_HELP)] = None,
    liveness: _Liveness = None,
    false_accept_rate: _Rate = None,
    region: _Region = None,
    stranger_minutes: _Minutes = None,
    certificate: _Certificate = None,
    enabled: _Enabled = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a source. A running server starts to watch one that has a URL."""
    typed = url, liveness, false_accept_rate, region, stranger_minutes, certificate
    with open_gallery(gallery) as opened:
        added = opened.set_source(name, new=True, **_settings(typed, enabled))
    show_outcome(f"Added {added.name}, with liveness set to {added.liveness}.", as_json, added)


@sources.command("set")
def change(
    name: _Name,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help=_URL_HELP)] = None,
    liveness: _Liveness = None,
    false_accept_rate: _Rate = None,
    region: _Region = None,
    stranger_minutes: _Minutes = None,
    certificate: _Certificate = None,
    enabled: _Enabled = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a source that `list` shows. The value `none` goes back to the default."""
    typed = url, liveness, false_accept_rate, region, stranger_minutes, certificate
    if not (settings := _settings(typed, enabled)):
        raise InputError("give a setting to change; --help lists them")
    with open_gallery(gallery) as opened:
        changed = opened.set_source(opened.source(name).name, **settings)
    show_outcome(f"Changed {changed.name}.", as_json, changed)


@sources.command("list")
def list_sources(gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """List stored sources, device keys, and those that calls have named."""
    with open_gallery(gallery) as opened:
        found = opened.sources()
    if as_json:
        for source in found:
            show_json(source)
    elif found:
        headings = ("name", "url", "liveness", "threshold", "last seen", "state")
        rows = [
            (s.name, s.url, s.liveness, s.threshold.value, s.last_seen, _state(s)) for s in found
        ]
        show_table(headings, rows)
    else:
        tell("There are no sources.")


@sources.command()
def remove(name: _Name, gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """Erase a source's settings. Its events stay."""
    with open_gallery(gallery) as opened:
        opened.remove_source(name)
    show_outcome(f"Removed {name}.", as_json, removed=name)


def _state(source: Source) -> str:
    if not source.enabled:
        return "off"
    if source.url is None:
        return "device key" if source.device_key else "on"
    if source.state is None:
        return "no server watches it" if source.watcher is None else "connecting"
    return "connected" if source.state.connected else source.state.error or "connecting"


def _url(text: str) -> str:
    return sys.stdin.readline() if text == "-" else text


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _pem(path: str) -> str:
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(2**20)


_PARSERS: dict[str, Any] = {
    "url": _url,
    "liveness": str.lower,
    "false_accept_rate": float,
    "region": _numbers,
    "stranger_minutes": float,
    "certificate": _pem,
}


def _settings(typed: tuple[str | None, ...], enabled: bool | None) -> dict[str, Any]:
    """`typed` is in the order of `_PARSERS`."""
    settings: dict[str, Any] = {} if enabled is None else {"enabled": enabled}
    for (name, parse), text in zip(_PARSERS.items(), typed, strict=True):
        if text is not None:
            try:
                settings[name] = None if text.lower() == "none" else parse(text)
            except ValueError:
                shown = "that" if name == "url" else repr(text)
                raise SettingsError(f"--{name.replace('_', '-')} cannot be {shown}") from None
    return settings
