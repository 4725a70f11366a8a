"""Finding and opening the gallery that a command works on."""

import os
from typing import TYPE_CHECKING, Any

from stillme.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from stillme.gallery import Gallery


def gallery_location(option: str | None) -> str:
    if option == "":  # an unset shell variable must not send a command to another gallery
        raise InputError("--gallery is empty")
    if location := option or os.environ.get("STILLME_GALLERY"):
        return location
    from platformdirs import user_data_path

    return str(user_data_path("stillme") / "gallery.db")


def open_gallery(option: str | None, *, create: bool = False, **arguments: Any) -> Gallery:
    """`arguments` are those of `Gallery`; None stands for one that was not given."""
    return _open(gallery_location(option), create=create, **arguments)


def open_if_there(option: str | None, **arguments: Any) -> Gallery | None:
    try:
        return open_gallery(option, **arguments)
    except NotFoundError:
        return None


def stand_in(**arguments: Any) -> Gallery:
    """An empty gallery in memory, on which to try what would create a real one."""
    return _open(":memory:", key="", **arguments)


def _open(location: str, **arguments: Any) -> Gallery:
    from stillme.gallery import Gallery

    arguments["policy"] = arguments.get("policy") or os.environ.get("STILLME_POLICY") or None
    return Gallery(location, **arguments)
