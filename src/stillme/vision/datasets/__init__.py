"""Labelled samples as users bring them: a folder of person folders, a CSV list, or vectors."""

import os
from pathlib import Path

from stillme.errors import InputError
from stillme.vision.datasets.dataset import Dataset
from stillme.vision.datasets.folders import photos_under, read_folder
from stillme.vision.datasets.lists import read_list
from stillme.vision.datasets.vectors import read_vector, read_vectors

__all__ = ["Dataset", "is_dataset", "photos_under", "read_dataset", "read_vector"]

_READERS = {".npz": read_vectors, ".csv": read_list, ".tsv": read_list, ".txt": read_list}
_KINDS = "a folder of person folders, a .csv list or an .npz of vectors"


def is_dataset(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _READERS


def read_dataset(path: str | os.PathLike[str], *, for_evaluation: bool = True) -> Dataset:
    """The samples at `path`, of which there is at least one. No photo is decoded.

    Order, groups and splits are read only `for_evaluation`, so they cannot fail an import.
    """
    if path == "":  # an unset shell variable must not stand for the working folder
        raise InputError(f"the path is empty; name {_KINDS}")
    path = Path(path)
    try:
        if path.is_dir():
            return read_folder(path)
        if read := _READERS.get(path.suffix.lower()):
            return read(path, for_evaluation)
        path.stat()
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None
    raise InputError(f"{path} is not {_KINDS}")
