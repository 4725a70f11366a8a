"""`models` and `reembed`."""

from typing import Annotated

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import ClusterOption, GalleryOption, JsonOption, UnusedGalleryOption
from stillme.cli.output import count, show, show_json, show_outcome, show_table
from stillme.cli.progress import progress_bar

_LIVENESS = "liveness"
_ABOUT_LIVENESS = "MiniFASNetV2, which tells a live face from a print; it makes no vectors"


def models(
    name: Annotated[
        str | None,
        typer.Argument(metavar="MODEL", help="Show the files of this one, or of `liveness`."),
    ] = None,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Download and check it, or the default model.")
    ] = False,
    cropped: Annotated[bool, typer.Option("--cropped", help="Leave the detector out.")] = False,
    gallery: UnusedGalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the models, and whether their files are here."""
    from stillme import vision
    from stillme.records import Settings

    name = name or (Settings().model if fetch else None)
    specs = vision.list_models() if name is None else []
    if name == _LIVENESS and fetch:
        vision.load_liveness()
    elif name not in (None, _LIVENESS):
        specs = [vision.find_model(name)]
        if fetch:
            vision.fetch_model(specs[0], cropped=cropped)
    listed = [
        (spec.name, spec.length, spec.description, vision.model_state(spec, cropped=cropped))
        for spec in specs
    ]
    if name in (None, _LIVENESS):
        listed.append((_LIVENESS, None, _ABOUT_LIVENESS, [vision.liveness_state()]))
    rows = []
    for model, length, description, files in listed:
        state = next((file.state for file in files[::-1] if file.state != "ready"), "ready")
        rows.append((model, length, state, description))
        if as_json:
            keys = ("name", "length", "state", "description")
            show_json(dict(zip(keys, rows[-1], strict=True)), files=files)
    if not as_json:
        show_table(("model", "values", "state", "description"), rows)
        if name is not None and files:
            show("")
            show_table(("file", "state", "from"), [(f.path, f.state, f.origin) for f in files])


def reembed(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model, or a .toml file.")],
    cropped: Annotated[
        bool | None, typer.Option(help="Whether photos will be tight crops. Default: as now.")
    ] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Give up enrolled faces that have no crop.")
    ] = False,
    cluster: ClusterOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move the gallery to another model, from its stored crops.

    The old model serves until all is done, and a second run goes on from an interruption.
    Sightings, history and a fixed threshold belong to the old model, and are erased.
    """
    from stillme.jobs.reembedding import reembed_all

    with open_gallery(gallery) as opened, progress_bar("Embedding") as report:
        done = reembed_all(
            opened,
            model,
            cropped=cropped,
            drop_missing=drop_missing,
            cluster=cluster,
            progress=report,
        )
    sentence = (
        f"The gallery uses {done.model}: {count(done.faces, 'face')} embedded again, "
        f"{done.lost:,} lost for want of a crop, {count(done.sightings, 'sighting')} erased."
    )
    show_outcome(sentence, as_json, done)
