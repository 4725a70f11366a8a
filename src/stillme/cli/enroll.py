"""`enroll`: one person from photos, or many from a folder, a list or vectors."""

from typing import TYPE_CHECKING, Annotated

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
from stillme.cli.output import count, show, show_json
from stillme.cli.values import new_settings, pairs, sample_at, with_folders_opened
from stillme.errors import InputError, UnknownPersonError

if TYPE_CHECKING:
    from stillme.gallery import Gallery, Sample
    from stillme.records import Enrolment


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
        if name or detail:
            raise InputError("--from names the people itself, so it takes no NAME or --detail")
        DatasetImport(gallery, settings, face, force, strict, cluster, as_json).run(dataset)
        return
    if name is None or not photos:
        raise InputError("give a NAME and at least one PHOTO, or --from a folder or a list")
    if cluster is not None:
        raise InputError("--cluster goes with --from")
    samples, details = [*map(sample_at, with_folders_opened(photos))], pairs(detail or [])
    if (opened := open_if_there(gallery, **settings)) is None:
        with stand_in(**settings) as trial:  # so that a failure leaves no gallery behind
            _enroll_one(trial, name, samples, face, force, details)
        opened = open_gallery(gallery, create=True, **settings)
    with opened:
        done = _enroll_one(opened, name, samples, face, force, details)
    if as_json:
        show_json(person=done.person, faces=done.faces, added=done.added, created=done.created)
    elif done.created:
        show(f"Enrolled {done.person} with {count(done.added, 'face')}.")
    elif done.added:
        show(f"Added {count(done.added, 'face')} to {done.person}.")
    else:
        show(f"Nothing to add: that is already enrolled for {done.person}.")


def _enroll_one(
    gallery: "Gallery",
    name: str,
    samples: list["Sample"],
    face: int | None,
    force: bool,
    details: dict[str, str],
) -> "Enrolment":
    merged = None
    if details:
        try:
            merged = gallery.person(name).details | details
        except UnknownPersonError:
            merged = details
    return gallery.enroll(name, *samples, face=face, force=force, details=merged)
