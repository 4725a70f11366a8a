"""`models`."""

from typing import Annotated

import typer

from stillme.cli.options import JsonOption, UnusedGalleryOption
from stillme.cli.output import show, show_json, show_table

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
