"""`verify` and `identify`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.matches import name_or_refusal, show_match_json
from stillme.cli.opening import open_gallery
from stillme.cli.options import (
    ClusterOption,
    GalleryOption,
    JsonOption,
    PersonArgument,
    SourceOption,
)
from stillme.cli.output import ERROR, NOT_ACCEPTED, complain, show, show_table, tell
from stillme.cli.progress import progress_bar
from stillme.cli.values import (
    about_file,
    is_photo_file,
    moment,
    sample_at,
    visit_in,
    with_folders_opened,
)
from stillme.errors import InputError, StillmeError

if TYPE_CHECKING:
    from stillme.gallery import Gallery
    from stillme.records import Match

_Photos = Annotated[
    list[str],
    typer.Argument(metavar="PHOTO", help="Photos, folders, - for stdin, or .npy vectors."),
]
_At = Annotated[
    str | None, typer.Option(metavar="TIME", help="When it was seen, in ISO 8601. Default: now.")
]
_Learn = Annotated[bool, typer.Option(help="Keep the sighting and its event, or store nothing.")]
_Rate = Annotated[
    float | None, typer.Option(metavar="RATE", help="A stricter rate than the gallery's.")
]


def verify(
    name: PersonArgument,
    photos: _Photos,
    source: SourceOption = None,
    at: _At = None,
    learn: _Learn = True,
    false_accept_rate: _Rate = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check whether a photo shows the named person.

    Only the largest face of a photo counts. Several photos are one visit, and get one answer.
    Exits with 0 if accepted, 1 if not, and 2 on an error.
    """
    files = with_folders_opened(photos)
    with open_gallery(gallery) as opened:
        match = opened.verify(
            name,
            visit_in(files, opened, source) if len(files) > 1 else sample_at(files[0]),
            at=moment(at),
            source=source,
            learn=learn,
            false_accept_rate=false_accept_rate,
        )
    if as_json:
        show_match_json(match, file=photos[0])
    else:
        verdict = f"Accepted as {match.person}" if match else f"Not accepted: {match.reason}"
        figures = f"score {match.score:.3f}, threshold {match.threshold:.3f}"
        sighting = "" if match.sighting is None else f", sighting {match.sighting}"
        show(f"{verdict} ({figures}{sighting})." if match.candidates else f"{verdict}.")
    if not match:
        raise typer.Exit(NOT_ACCEPTED)


def identify(
    photos: _Photos,
    visit: Annotated[
        bool, typer.Option("--visit", help="The photos are frames of one person: decide once.")
    ] = False,
    source: SourceOption = None,
    at: _At = None,
    learn: _Learn = True,
    false_accept_rate: _Rate = None,
    cluster: ClusterOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the faces in photos, or say that they are unknown.

    A file that cannot be read makes the exit code 2. The others are still read, except in a visit.
    """
    files, failed = with_folders_opened(photos), False
    if visit and cluster is not None:
        raise InputError("a visit is read on this machine: give --visit or --cluster, not both")
    asked: dict[str, Any] = {"at": moment(at), "source": source, "learn": learn}
    asked["false_accept_rate"] = false_accept_rate
    rows: list[tuple[Any, ...]] = []
    with open_gallery(gallery) as opened:
        answers: Iterable[list[Match] | StillmeError]
        if visit:
            files, answers = photos[:1], [opened.identify(visit_in(files, opened, source), **asked)]
        else:
            answers = _answers(opened, files, cluster, **asked)
        for file, matches in zip(files, answers, strict=True):
            if isinstance(matches, StillmeError):
                complain(about_file(file, matches))
                failed = True
            elif not matches:
                tell(f"{file}: no face was found")
            elif as_json:
                for match in matches:
                    show_match_json(match, file=file)
            else:
                rows += [
                    (file, name_or_refusal(m), m.score, m.threshold, m.box, m.sighting)
                    for m in matches
                ]
    if rows:
        show_table(("file", "person", "score", "threshold", "box", "sighting"), rows)
    if failed:
        raise typer.Exit(ERROR)


def _answers(
    gallery: Gallery, files: list[str], cluster: str | None, **asked: Any
) -> Iterator[list[Match] | StillmeError]:
    source = asked["source"]
    whole_picture = source is None or gallery.source_rules(source).region is None
    if whole_picture and (len(files) > 1 or cluster is not None) and all(map(is_photo_file, files)):
        from stillme.jobs.identifying import identify_all

        with progress_bar("Identifying") as report:
            yield from identify_all(gallery, files, cluster=cluster, progress=report, **asked)
        return
    for file in files:
        try:
            faces = gallery.faces(sample_at(file), source=source)
            yield gallery.identify(faces, **asked)
        except InputError as error:
            yield error
