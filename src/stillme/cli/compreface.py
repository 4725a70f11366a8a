"""What `import --compreface` does."""

import getpass
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from stillme.cli.opening import open_gallery, open_if_there, stand_in
from stillme.cli.output import complain, count, show, show_json
from stillme.cli.progress import progress_bar
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.jobs.compreface import CompreFaceImport


def import_collection(
    url: str,
    gallery: str | None,
    settings: dict[str, Any],
    *,
    dry_run: bool,
    force: bool,
    strict: bool,
    as_json: bool,
) -> None:
    from stillme.jobs.compreface import import_compreface

    key, opened = _key(), open_if_there(gallery, **settings)
    if opened is None and not dry_run:
        _try_first_photo(url, key, settings)
        opened = open_gallery(gallery, create=True, **settings)
    with opened or stand_in(**settings) as target, progress_bar("Importing") as report:
        done = import_compreface(target, url, key, dry_run=dry_run, force=force, progress=report)
    for person, image, reason in done.refused:
        if as_json:
            show_json(kind="refusal", sample=image, person=person, reason=reason)
        else:
            complain(f"{person}, image {image}: {reason}", "refused")
    if as_json:
        show_json(
            kind="summary",
            dry_run=dry_run,
            subjects=done.people,
            photos=done.photos,
            added=done.added,
            refused=len(done.refused),
            without_a_face=done.without_photo,
        )
    else:
        show(*_in_words(done, dry_run))
    if done.refused and (strict or len(done.refused) == done.photos):
        raise InputError(f"{len(done.refused):,} of {count(done.photos, 'photo')} were refused")


def _key() -> str:
    if key := os.environ.get("COMPREFACE_API_KEY"):
        return key
    if not sys.stdin.isatty():
        raise InputError("set COMPREFACE_API_KEY to the key of CompreFace's recognition service")
    return getpass.getpass("The key of CompreFace's recognition service: ")


class _PhotoArrived(Exception):
    """The address, the key and the model all work."""


def _try_first_photo(url: str, key: str, settings: dict[str, Any]) -> None:
    """So that a wrong address or key leaves no gallery behind."""
    from stillme.jobs.compreface import import_compreface

    def stop(_done: int, _total: int) -> None:
        raise _PhotoArrived

    with stand_in(**settings) as trial, suppress(_PhotoArrived):
        import_compreface(trial, url, key, progress=stop)
        raise InputError("that CompreFace collection has no photos")


def _in_words(done: CompreFaceImport, dry_run: bool) -> list[str]:
    lines = [
        f"{'Dry run: would enrol' if dry_run else 'Enrolled'} {count(done.added, 'face')} from "
        f"{count(done.photos, 'photo')} of {count(done.people, 'subject')}; "
        f"{len(done.refused):,} refused."
    ]
    if done.without_photo:
        lines.append(f"No usable photo, so enrol them again: {', '.join(done.without_photo)}.")
    return lines
