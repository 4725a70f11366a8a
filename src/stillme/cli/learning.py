"""`update`, and the commands that review and correct it."""

from typing import TYPE_CHECKING, Annotated

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption, LimitOption, PersonArgument
from stillme.cli.output import cell, count, show, show_json, show_table, tell

if TYPE_CHECKING:
    from stillme.records import Update

_SIGHTING = "A sighting's id, from `verify`, `identify`, `review` or `events`."


def update(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")
    ] = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn from the sightings so far."""
    with open_gallery(gallery) as opened:
        done = opened.update(dry_run=dry_run)
    if as_json:
        show_json(done, dry_run=dry_run)
    else:
        _show_update(done, as_json, "Dry run, nothing changed" if dry_run else "Update")


def history(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Only this person's changes.")
    ] = None,
    limit: LimitOption = 20,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Explain each change to the templates, newest first."""
    with open_gallery(gallery) as opened:
        updates = opened.history(name, limit=limit)
    for each in updates:
        undone = ", undone" if each.undone else ""
        _show_update(each, as_json, f"{each.kind.capitalize()} {each.id} ({cell(each.at)}{undone})")
    if not updates and not as_json:
        tell("Nothing has changed yet.")


def undo(
    expected: Annotated[
        int | None,
        typer.Argument(metavar="ID", help="Refuse unless the newest change is this one."),
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reverse the newest update, confirm, reject or reset."""
    with open_gallery(gallery) as opened:
        undone = opened.undo(expected)
    _show_update(undone, as_json, f"Undid {undone.kind} {undone.id}")


def retract(
    change: Annotated[int, typer.Argument(metavar="ID", help="A confirm or reject in `history`.")],
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reverse a confirm or reject, even after later updates."""
    with open_gallery(gallery) as opened:
        undone = opened.retract(change)
    _show_update(undone, as_json, f"Undid {undone.kind} {undone.id}")


def review(
    limit: LimitOption = 20, gallery: GalleryOption = None, as_json: JsonOption = False
) -> None:
    """List the sightings that wait for `confirm` or `reject`."""
    with open_gallery(gallery) as opened:
        held = opened.review(limit=limit)
    if as_json:
        for sighting in held:
            show_json(sighting)
    elif held:
        show_table(
            ("sighting", "may be", "score", "threshold", "at", "source", "reason"),
            [(s.id, s.held_for, s.score, s.threshold, s.at, s.source, s.held_reason) for s in held],
        )
    else:
        tell("Nothing waits for review.")


def confirm(
    sighting: Annotated[int, typer.Argument(metavar="SIGHTING", help=_SIGHTING)],
    name: PersonArgument,
    force: Annotated[
        bool, typer.Option("--force", help="Even if the face is clearly somebody else's.")
    ] = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say that a sighting shows a person, and learn it now."""
    with open_gallery(gallery) as opened:
        done = opened.confirm(sighting, name, force=force)
    _show_update(done, as_json, f"Confirmed sighting {sighting}")


def reject(
    sighting: Annotated[int | None, typer.Argument(metavar="SIGHTING", help=_SIGHTING)] = None,
    template: Annotated[
        int | None, typer.Option(metavar="ID", help="A template's id, from `show`.")
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw a wrong sighting or template.

    Faces learned from it are dropped, and it is not accepted or learned as that person again.
    """
    what = f"sighting {sighting}" if template is None else f"template {template}"
    with open_gallery(gallery) as opened:
        _show_update(opened.reject(sighting, template=template), as_json, f"Rejected {what}")


def reset(name: PersonArgument, gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """Drop a person's learned faces, and keep the enrolled ones."""
    with open_gallery(gallery) as opened:
        _show_update(opened.reset(name), as_json, f"Reset {opened.person(name).name}")


def _show_update(done: Update, as_json: bool, title: str) -> None:
    if as_json:
        show_json(done)
        return
    parts = {"learned": done.learned, "dropped": done.dropped, "held back": done.held}
    seen = [count(done.sightings, "new sighting")] if done.kind == "update" else []
    show(f"{title}: {', '.join(seen + [f'{len(v):,} {what}' for what, v in parts.items()])}.")
    if done.notes:
        show(*done.notes)
    rows = [
        (what, change.person, change.sighting, change.template, change.reason)
        for what, changes in (parts | {"reserved": done.reserved}).items()
        for change in changes
    ]
    if rows:
        show_table(("change", "person", "sighting", "template", "reason"), rows)
