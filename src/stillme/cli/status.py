"""`status` and `config`."""

import math
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption, YesOption
from stillme.cli.output import cell, require_consent, show, show_json, show_table, tell
from stillme.cli.values import setting_name, settings_in

if TYPE_CHECKING:
    from stillme.records import Threshold


def status(gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """Show counts, thresholds and who needs attention."""
    with open_gallery(gallery) as opened:
        now, location = opened.status(), opened.location
        if taken_at := opened.backup_taken_at:
            tell(f"This is a backup from {cell(taken_at)}: later erasures are not applied.")
    if as_json:
        show_json({"gallery": location}, now)
        return
    settings = now.settings
    facts = {
        "gallery": f"{location} ({'encrypted' if now.encrypted else 'not encrypted'})",
        "model": settings.model + ", cropped photos" * settings.cropped,
        "policy": settings.policy + ", every change held for review" * settings.review_only,
        "people": f"{now.people:,}",
        "templates": f"{now.templates:,} ({now.learned:,} learned)",
        "sightings": f"{now.sightings:,} ({now.pending:,} new, {now.held:,} held for review)",
        "last update": "never" if now.last_update is None else cell(now.last_update),
        "false accept rate": f"{settings.false_accept_rate:g}",
        "verify threshold": _in_words(now.verify),
        **{f"  from {source}": _in_words(value) for source, value in now.sources.items()},
        "identify threshold": _in_words(now.identify),
    }
    show_table(("", ""), facts.items())
    if now.concerns:
        show("")
        rows = [(concern.person, concern.kind, concern.detail) for concern in now.concerns]
        show_table(("person", "concern", "detail"), rows)


def _in_words(threshold: Threshold) -> str:
    if math.isinf(threshold.value) and threshold.value > 0:
        return f"nobody is accepted yet: {threshold.evidence}"
    return f"{threshold.value:.3f}{', extrapolated' * threshold.extrapolated}: {threshold.evidence}"


def config(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SETTING", help="NAME to show one; NAME VALUE, or NAME=VALUE..., to change."
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Allow a fixed threshold that accepts strangers.")
    ] = False,
    yes: YesOption = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show or change the gallery's settings.

    If a change would erase data, it says how much, and asks first at a terminal.
    """
    words = words or []
    if len(words) == 2 and "=" not in words[0]:
        words = ["=".join(words)]
    only = setting_name(words[0]) if len(words) == 1 and "=" not in words[0] else None
    changes = {} if only else settings_in(words)
    with open_gallery(gallery) as opened:
        if changes and (losses := opened.preview_configure(force=force, **changes)):
            require_consent(f"erase {losses}", yes or not sys.stdin.isatty())
            tell(f"Erasing {losses}.")
        settings = vars(opened.configure(force=force, **changes) if changes else opened.settings)
    wanted = {name: settings[name] for name in ([only] if only else changes or settings)}
    if as_json:
        show_json(wanted)
    elif only:
        show(_as_typed(settings[only]))
    else:
        show_table(("setting", "value"), [(name, _as_typed(v)) for name, v in wanted.items()])


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")
