"""`reembed`."""

from typing import Annotated

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import ClusterOption, GalleryOption, JsonOption
from stillme.cli.output import count, show_outcome, tell
from stillme.cli.progress import progress_bar

_ENOUGH_FACES = 10


def reembed(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model, or a .toml file.")],
    cropped: Annotated[
        bool | None, typer.Option(help="Whether photos will be tight crops. Default: as now.")
    ] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Drop enrolled faces that have no crop.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only compare the two models on the stored faces.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Switch even if the model is clearly worse.")
    ] = False,
    backup: Annotated[
        str | None, typer.Option(metavar="FILE", help="Where to keep the gallery as it was.")
    ] = None,
    cluster: ClusterOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move the gallery to another model, from its stored crops.

    The old model serves until all is done, and an interrupted run can be continued.
    Sightings, history and a fixed threshold belong to the old model, and are erased, so a backup
    is kept.
    """
    from stillme.jobs.reembedding import reembed_all

    if dry_run:
        with open_gallery(gallery) as opened:
            found = opened.preview_reembed(model, cropped=cropped)
        verdict = "No clear loss" if found.faces >= _ENOUGH_FACES else "Too few faces to tell"
        verdict = "Clearly worse" if found.clear_loss else verdict
        show_outcome(f"{verdict}: {found}.", as_json, found)
        return
    with open_gallery(gallery) as opened, progress_bar("Embedding") as report:
        done = reembed_all(
            opened,
            model,
            cropped=cropped,
            drop_missing=drop_missing,
            force=force,
            backup=backup or True,
            cluster=cluster,
            progress=report,
        )
    sentence = (
        f"The gallery uses {done.model}: {count(done.faces, 'face')} embedded again, "
        f"{done.lost:,} dropped without a crop, {count(done.sightings, 'sighting')} erased."
    )
    show_outcome(sentence, as_json, done)
    if done.backup:
        tell(
            f"Before the change: {done.comparison}.",
            f"`stillme restore` goes back, from {done.backup}. It holds faces: delete it later.",
        )
