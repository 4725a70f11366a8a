"""Options that several commands share. Name them `gallery` and `as_json` in a signature."""

from typing import Annotated, Any

import typer


def _or_from_before(context: typer.Context, parameter: typer.CallbackParam, value: Any) -> Any:
    """The option may also stand before the command's name."""
    earlier = context.find_root().params.get(parameter.name or "")
    return earlier if earlier is not None and value in (None, False) else value


GalleryOption = Annotated[
    str | None,
    typer.Option(
        "--gallery",
        "-g",
        metavar="LOCATION",
        callback=_or_from_before,
        help="A file or a postgresql:// URL. Default: STILLME_GALLERY, else in your data folder.",
    ),
]
# For a command that opens none, so that a script can pass the option to every command.
UnusedGalleryOption = Annotated[str | None, typer.Option("--gallery", "-g", hidden=True)]
JsonOption = Annotated[
    bool, typer.Option("--json", callback=_or_from_before, help="Print JSON Lines.")
]
ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read the photos on the Dask cluster at this address."),
]
SourceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The camera or device that saw the face.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
LimitOption = Annotated[int | None, typer.Option(min=0, metavar="N", help="List at most N.")]
PersonArgument = Annotated[str, typer.Argument(metavar="NAME", help="An enrolled person.")]

# For commands that add people.
FaceOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Which of several faces in a photo; 1 is the largest."),
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Enrol a poor face, or one that seems somebody else's.")
]
StrictOption = Annotated[
    bool, typer.Option("--strict", help="Exit with 2 if any sample of many is refused.")
]
ModelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="For a new gallery: a model, a .toml file or external:NAME."),
]
CroppedOption = Annotated[
    bool | None,
    typer.Option("--cropped", help="For a new gallery: photos are tight crops; run no detector."),
]
PolicyOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="For a new gallery: how it learns.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="For a new gallery: any other setting."),
]
