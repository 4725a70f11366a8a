"""Turning what was typed into samples, times, settings and details."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from stillme.errors import InputError, SettingsError

if TYPE_CHECKING:
    from stillme.gallery import Gallery, Sample
    from stillme.records import Visit

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "off", "0"), False)


def is_photo_file(path: str) -> bool:
    return path != "-" and not path.lower().endswith(".npy")


def sample_at(path: str) -> Sample:
    """A photo's path, the photo on stdin for "-", or the vector in an .npy file."""
    if is_photo_file(path):
        return path
    if path == "-":
        from stillme.vision import MAX_BYTES

        return sys.stdin.buffer.read(MAX_BYTES + 1)
    from stillme.vision.datasets import read_vector

    return read_vector(Path(path))


def visit_in(paths: list[str], gallery: Gallery, source: str | None) -> Visit:
    """The files as one visit. Each is read and checked here, so that an error can name it."""
    from stillme.records import Visit

    if Visit(paths).frames.count("-") > 1:  # too many are refused before any is read
        raise InputError("stdin holds one photo, so give - once")
    frames = []
    for path in paths:
        try:
            frames.append(faces := gallery.faces(sample_at(path), limit=1, source=source))
            gallery.scores(faces)  # refuses a vector that does not fit this gallery
        except InputError as error:
            raise type(error)(about_file(path, error)) from None
    return Visit(frames)


def about_file(path: str, error: Exception) -> str:
    return str(error) if path in str(error) else f"{path}: {error}"


def with_folders_opened(paths: Iterable[str]) -> list[str]:
    from stillme.vision.datasets import photos_under

    files: list[str] = []
    for path in paths:
        if not path or not Path(path).is_dir():
            files.append(path)
        elif photos := photos_under(Path(path)).photos:
            files += map(str, photos)
        else:
            raise InputError(f"{path} holds no photos")
    return files


def moment(text: str | None) -> datetime | None:
    """ISO 8601; local time unless it has an offset."""
    if text is None:
        return None
    try:
        at = datetime.fromisoformat(text)
        return at if at.tzinfo else at.astimezone()
    except ValueError, OverflowError:
        raise InputError(f"expected a time such as 2024-02-01T08:30, not {text!r}") from None


def pairs(assignments: Iterable[str]) -> dict[str, str]:
    found = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise InputError(f"expected NAME=VALUE, not {assignment!r}")
        found[name.strip()] = value
    return found


def setting_name(typed: str) -> str:
    from stillme.records import Settings

    known = [setting.name for setting in fields(Settings)]
    if (name := typed.lower().replace("-", "_")) not in known:
        raise SettingsError(f"there is no setting {typed!r}; choose from {', '.join(known)}")
    return name


def settings_in(assignments: Iterable[str]) -> dict[str, Any]:
    from stillme.records import Settings

    declared = {setting.name: setting.type for setting in fields(Settings)}
    texts = {setting_name(name): text.strip() for name, text in pairs(assignments).items()}
    return {name: _setting(name, text, declared[name]) for name, text in texts.items()}


def new_settings(
    model: str | None, cropped: bool | None, policy: str | None, others: list[str] | None
) -> dict[str, Any]:
    given = {"model": model, "cropped": cropped, "policy": policy}
    return settings_in(others or []) | {k: v for k, v in given.items() if v is not None}


def _setting(name: str, text: str, declared: Any) -> Any:
    kind, *optional = get_args(declared) or (declared,)
    if optional and text.lower() in ("", "none", "null"):
        return None
    with suppress(KeyError, ValueError):
        return _TRUTHS[text.lower()] if kind is bool else kind(text)
    expected = {bool: "true or false", int: "a whole number", float: "a number such as 0.001"}
    raise SettingsError(f"{name} must be {expected[kind]}, not {text!r}")
