"""The common form of a folder, a list and a file of vectors."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError
from stillme.records import Floats
from stillme.records.text import clean_name, name_key


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples in the order in which they were listed. It has either `photos` or `vectors`."""

    names: list[str] = field(repr=False)  # one a sample, spelled one way for each person
    photos: list[Path] | None = field(default=None, repr=False)
    vectors: Floats | None = field(default=None, repr=False)  # not checked row by row
    order: NDArray[np.float64] | None = field(default=None, repr=False)  # lower is earlier
    dated: bool = False  # `order` is in seconds since 1970
    sources: list[str] | None = field(default=None, repr=False)  # each sample's camera
    groups: list[str] | None = field(default=None, repr=False)  # "" for a sample in none
    splits: dict[str, list[str]] = field(default_factory=dict, repr=False)  # unparsed, by heading
    details: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)  # by name
    other_files: int = 0  # passed over, as they are not a person's photos
    other_folders: int = 0  # passed over: empty, hidden, or Frigate's `train`

    def __len__(self) -> int:
        return len(self.names)

    def label(self, row: int) -> str:
        """How a message names a sample."""
        return f"vector {row + 1}" if self.photos is None else str(self.photos[row])


def plain_heading(heading: str) -> str:
    """In lower case, with letters and digits only."""
    return re.sub(r"[\W_]", "", heading.casefold())


def is_split_heading(heading: str) -> bool:
    return bool(re.fullmatch(r"split\d*", plain_heading(heading)))


def without_zero_decimals(cell: str) -> str:
    """A spreadsheet's 1001.0 is 1001."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def group_labels(cells: list[str]) -> list[str]:
    return one_spelling(without_zero_decimals(cell.strip()) for cell in cells)


def one_spelling(names: Iterable[str]) -> list[str]:
    """Each name as it was first spelled. One that no gallery would take is left as it is."""
    first: dict[str, str] = {}

    def spelled(name: str) -> str:
        try:
            name = clean_name(name)
        except InputError:
            return name
        return first.setdefault(name_key(name), name)

    return [spelled(name) for name in names]
