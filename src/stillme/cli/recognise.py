"""`verify` and `identify`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import (
    ClusterOption,
    GalleryOption,
    JsonOption,
    PersonArgument,
    SourceOption,
)
from stillme.cli.output import ERROR, NOT_ACCEPTED, complain, show, show_json, show_table, tell
from stillme.cli.progress import progress_bar
from stillme.cli.values import is_photo_file, moment, sample_at, with_folders_opened
from stillme.errors import InputError, StillmeError

if TYPE_CHECKING:
    from stillme.gallery import Gallery
    from stillme.records import Match

_At = Annotated[
    str | None, typer.Option(metavar="TIME", help="When it was seen, in ISO 8601. Default: now.")
]
_Learn = Annotated[bool, typer.Option(help="Keep the sighting and its event, or store nothing.")]
_Rate = Annotated[
    float | None, typer.Option(metavar="RATE", help="A stricter rate than the gallery's.")
]


def verify(
    name: PersonArgument,
    photo: Annotated[
        str, typer.Argument(metavar="PHOTO", help="A photo, - for stdin, or an .npy vector.")
    ],
    source: SourceOption = None,
    at: _At = None,
    learn: _Learn = True,
    false_accept_rate: _Rate = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Is this the named person?

    Only the largest face counts. Exits with 0 if accepted, 1 if not, and 2 on an error.
    """
    with open_gallery(gallery) as opened:
        match = opened.verify(
            name,
            sample_at(photo),
            at=moment(at),
            source=source,
            learn=learn,
            false_accept_rate=false_accept_rate,
        )
    if as_json:
        _show_as_json(photo, match)
    else:
        verdict = f"Accepted as {match.person}" if match else f"Not accepted: {match.reason}"
        figures = f"score {match.score:.3f}, threshold {match.threshold:.3f}"
        sighting = "" if match.sighting is None else f", sighting {match.sighting}"
        show(f"{verdict} ({figures}{sighting})." if match.candidates else f"{verdict}.")
    if not match:
        raise typer.Exit(NOT_ACCEPTED)


def identify(
    photos: Annotated[
        list[str],
        typer.Argument(metavar="PHOTO", help="Photos, folders, - for stdin, or .npy vectors."),
    ],
    source: SourceOption = None,
    at: _At = None,
    learn: _Learn = True,
    false_accept_rate: _Rate = None,
    cluster: ClusterOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the faces in photos, or say that they are unknown.

    A file that cannot be read stops no other, and makes the exit code 2.
    """
    files, failed = with_folders_opened(photos), False
    asked = {"at": moment(at), "source": source, "learn": learn}
    rows: list[tuple[Any, ...]] = []
    with open_gallery(gallery) as opened:
        answers = _answers(opened, files, cluster, false_accept_rate=false_accept_rate, **asked)
        for file, matches in zip(files, answers, strict=True):
            if isinstance(matches, StillmeError):
                complain(str(matches) if file in str(matches) else f"{file}: {matches}")
                failed = True
            elif not matches:
                tell(f"{file}: no face was found")
            elif as_json:
                for match in matches:
                    _show_as_json(file, match)
            else:
                rows += [
                    (file, m.person or "(unknown)", m.score, m.threshold, m.box, m.sighting)
                    for m in matches
                ]
    if rows:
        show_table(("file", "person", "score", "threshold", "box", "sighting"), rows)
    if failed:
        raise typer.Exit(ERROR)


def _answers(
    gallery: "Gallery", files: list[str], cluster: str | None, **asked: Any
) -> Iterator["list[Match] | StillmeError"]:
    if (len(files) > 1 or cluster is not None) and all(map(is_photo_file, files)):
        from stillme.jobs.identifying import identify_all

        with progress_bar("Identifying") as report:
            yield from identify_all(gallery, files, cluster=cluster, progress=report, **asked)
        return
    for file in files:
        try:
            faces = gallery.faces(sample_at(file))
            yield gallery.identify(faces, **asked)
        except InputError as error:
            yield error


def _show_as_json(file: str, match: "Match") -> None:
    candidates = [candidate._asdict() for candidate in match.candidates]
    show_json({"file": file, "accepted": bool(match)}, match, candidates=candidates)
