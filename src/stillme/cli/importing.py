"""`import`: an export, a CompreFace collection, or a folder such as Frigate's."""

from pathlib import Path
from typing import Annotated

import typer

from stillme.cli.compreface import import_collection
from stillme.cli.datasets import DatasetImport
from stillme.cli.opening import open_gallery, open_if_there
from stillme.cli.options import (
    ClusterOption,
    CroppedOption,
    FaceOption,
    ForceOption,
    GalleryOption,
    JsonOption,
    ModelOption,
    PolicyOption,
    SetOption,
    StrictOption,
)
from stillme.cli.output import count, show_outcome
from stillme.cli.values import new_settings
from stillme.errors import InputError


def import_people(
    path: Annotated[
        str | None,
        typer.Argument(metavar="PATH", help="An export, or anything that `enroll --from` takes."),
    ] = None,
    compreface: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A CompreFace server; its key is COMPREFACE_API_KEY."),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="With --compreface: only report what would be imported."),
    ] = False,
    face: FaceOption = None,
    force: ForceOption = False,
    strict: StrictOption = False,
    cluster: ClusterOption = None,
    model: ModelOption = None,
    cropped: CroppedOption = None,
    policy: PolicyOption = None,
    setting: SetOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import people from an export, CompreFace or Frigate.

    A new gallery becomes the exported one. Any other gains the people that it lacks.
    """
    from stillme.vision.datasets import is_dataset

    settings = new_settings(model, cropped, policy, setting)
    if compreface is not None and path is None:
        if face or cluster:
            raise InputError("--face and --cluster go with a folder or a list, not --compreface")
        import_collection(
            compreface,
            gallery,
            settings,
            dry_run=dry_run,
            force=force,
            strict=strict,
            as_json=as_json,
        )
    elif path is None or compreface is not None:
        raise InputError("give either a PATH or --compreface URL")
    elif dry_run:
        raise InputError("--dry-run goes with --compreface; try others on `--gallery :memory:`")
    elif is_dataset(Path(path)):
        DatasetImport(gallery, settings, face, force, strict, cluster, as_json).run(path)
    elif settings or face or force or cluster:
        raise InputError("an export is imported as it is, with no options for photos or settings")
    else:
        _restore(path, gallery, as_json)


def _restore(path: str, gallery: str | None, as_json: bool) -> None:
    from stillme.store import exports

    if (opened := open_if_there(gallery)) is None:
        with exports.read(Path(path)):  # the wrong file creates no gallery
            pass
        opened = open_gallery(gallery, create=True)
    with opened:
        added = opened.restore(path)
    show_outcome(f"Imported {count(added, 'new person', 'new people')}.", as_json, people=added)
