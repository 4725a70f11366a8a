"""`enroll`: one person from photos, or many from a folder, a list or vectors."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.datasets import DatasetImport
from stillme.cli.opening import open_gallery, open_if_there, stand_in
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
from stillme.cli.output import count, show, show_json, tell
from stillme.cli.values import new_settings, pairs, sample_at, with_folders_opened
from stillme.errors import InputError, UnknownPersonError

if TYPE_CHECKING:
    from stillme.gallery import Gallery, Sample


def enroll(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="New, or enrolled.")] = None,
    photos: Annotated[
        list[str] | None,
        typer.Argument(metavar="PHOTO", help="Photos, folders of them, or .npy vectors."),
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="PATH", help="A folder of person folders, a CSV list or an .npz."
        ),
    ] = None,
    sighting: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="A face that was seen, in place of a photo."),
    ] = None,
    face: FaceOption = None,
    force: ForceOption = False,
    detail: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Keep this with the person.")
    ] = None,
    strict: StrictOption = False,
    cluster: ClusterOption = None,
    model: ModelOption = None,
    cropped: CroppedOption = None,
    policy: PolicyOption = None,
    setting: SetOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a person, or many with --from.

    The first enrolment creates the gallery. Enrol only people who have agreed to it.
    """
    settings = new_settings(model, cropped, policy, setting)
    if dataset is not None:
        if name or detail or sighting:
            raise InputError(
                "--from names the people itself, so it takes no NAME, --detail or --sighting"
            )
        DatasetImport(gallery, settings, face, force, strict, cluster, as_json).run(dataset)
        return
    if name is None or bool(photos) == bool(sighting):
        raise InputError(
            "give a NAME and at least one PHOTO or else --sighting, or --from a folder or a list"
        )
    if cluster is not None:
        raise InputError("--cluster goes with --from")
    files, details = with_folders_opened(photos or []), pairs(detail or [])
    opened = (open_gallery if sighting else open_if_there)(gallery, **settings)
    if opened is None:
        with stand_in(**settings) as trial:  # so that a failure leaves no gallery behind
            samples = _tried(trial, name, files, face=face, force=force, details=details)
        opened = open_gallery(gallery, create=True, **settings)
    else:
        samples = [*map(sample_at, files)]
    with opened:
        merged = _with_present_details(opened, name, details)
        if sighting:
            done = opened.enroll_sighting(name, *sighting, force=force, details=merged)
        else:
            done = opened.enroll(name, *samples, face=face, force=force, details=merged)
    if done.resembles:
        merging = shlex.join(["stillme", "merge", done.person, done.resembles])
        tell(f"This face seems to be {done.resembles}'s. If they are one person: {merging}")
    if as_json:
        show_json(person=done.person, faces=done.faces, added=done.added, created=done.created)
    elif done.created:
        show(f"Enrolled {done.person} with {count(done.added, 'face')}.")
    elif done.added:
        show(f"Added {count(done.added, 'face')} to {done.person}.")
    else:
        show(f"Nothing to add: that is already enrolled for {done.person}.")


def _tried(trial: Gallery, name: str, files: list[str], **options: Any) -> list[Sample]:
    """What the files hold, with a photo as its faces, so that it is read only once."""
    from stillme.gallery.samples import is_photo

    samples = [trial.faces(each) if is_photo(each) else each for each in map(sample_at, files)]
    try:
        trial.enroll(name, *samples, **options)
    except InputError as error:
        raise error.among(files) from None
    return samples


def _with_present_details(
    gallery: Gallery, name: str, details: dict[str, str]
) -> dict[str, Any] | None:
    try:
        return gallery.person(name).details | details if details else None
    except UnknownPersonError:
        return details
