"""`check` and `restore`."""

import os
from contextlib import ExitStack
from typing import Annotated

import typer

from stillme.cli.opening import open_gallery, open_if_there, stand_in
from stillme.cli.options import GalleryOption, JsonOption, YesOption
from stillme.cli.output import (
    ERROR,
    cell,
    count,
    require_consent,
    show_outcome,
    show_records,
    tell,
)


def check(
    repair: Annotated[
        bool, typer.Option("--repair", help="Embed damaged faces again, and remove other damage.")
    ] = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read the whole gallery, and name whatever is damaged.

    Exits with 2 if damage is left.
    """
    with open_gallery(gallery) as opened:
        found = opened.repair() if repair else opened.check()
    show_records(found, ("part", "id", "owner", "detail"), as_json, if_none="Nothing is damaged.")
    if found and not repair:
        if any(damage.part == "database" for damage in found):
            tell("Restore a backup: `stillme restore BACKUP --gallery NEW --replacing THIS_ONE`.")
        else:
            tell(
                "`stillme check --repair` mends or removes these; `stillme restore` takes a backup."
            )
        raise typer.Exit(ERROR)


def restore(
    path: Annotated[str, typer.Argument(metavar="BACKUP", help="A file that `backup` wrote.")],
    replacing: Annotated[
        str | None,
        typer.Option(metavar="LOCATION", help="Another gallery, whose erasures are carried over."),
    ] = None,
    with_erased: Annotated[
        bool, typer.Option("--with-erased", help="Bring back people and faces erased since.")
    ] = False,
    yes: YesOption = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go back to a backup, even while the gallery is in use.

    Later erasures and revocations are kept. If the backup's encryption key is not the
    gallery's, give it in STILLME_BACKUP_KEY.
    """
    key = os.environ.get("STILLME_BACKUP_KEY")
    with ExitStack() as stack:
        former = None if replacing is None else stack.enter_context(open_gallery(replacing))
        if is_new := (opened := open_if_there(gallery)) is None:
            with stand_in() as trial:  # so that a bad backup leaves no empty gallery
                trial.restore_backup(
                    path, key=os.environ.get("STILLME_KEY") if key is None else key
                )
        opened = stack.enter_context(opened or open_gallery(gallery, create=True))
        if not is_new:
            require_consent(f"replace what {opened.location} holds with the backup", yes)
        done = opened.restore_backup(path, key=key, replacing=former, with_erased=with_erased)
    when = "" if done.taken_at is None else f" as of {cell(done.taken_at)}"
    sentence = (
        f"Restored {count(done.people, 'person', 'people')}{when}. Left out, as erased or revoked "
        f"since: {count(done.forgotten, 'person', 'people')} and {count(done.revoked, 'key')}."
    )
    show_outcome(sentence, as_json, done)
    if done.lost:
        tell(f"Enrolled after the backup, and to be enrolled again: {', '.join(done.lost)}")
    if is_new and former is None:
        tell("No earlier gallery was given, so repeat any later `forget` and `keys revoke`.")
