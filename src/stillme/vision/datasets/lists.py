"""A CSV list of photos, as people and spreadsheets write them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from stillme.errors import InputError, LimitError
from stillme.vision.datasets.dataset import (
    Dataset,
    group_labels,
    is_split_heading,
    one_spelling,
    plain_heading,
    without_zero_decimals,
)
from stillme.vision.datasets.details import details_by_name, told_apart
from stillme.vision.datasets.ordering import Cell, read_order

MAX_LIST_BYTES = 500_000_000
_HEADER_WITHIN = 30  # rows
# In order of preference, so that a list with both `person` and `name` is read by `person`.
_HEADINGS = {
    "path": ("path", "filepath", "imagepath", "photopath", "file", "filename", "photo", "image"),
    "person": ("person", "personname", "name", "fullname", "subject", "identity", "label"),
    "order": ("order", "date", "datetime", "timestamp", "time"),
    "source": ("source", "camera"),
}
# Longer numbers in groups, such as 12.345.678, are left alone: identity cards are written so.
_GROUPED = r"[1-9]\d?[. ]\d{3}|[1-9]\d{0,2}([,'\u2019\xa0\u202f]\d{3})+"
_SPOILED = {
    r"\d([.,]\d+)?E\+\d+": "a number that has been rounded; format the column as text",
    rf"({_GROUPED})([.,]00?)?": "a number with a thousands separator; format the column as text",
    r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)": "a formula's error, not a name; fill it in",
}

Row = tuple[int, list[str]]  # with its line number


def read_list(path: Path, for_evaluation: bool) -> Dataset:
    header, columns, rows = _table(path, _text(path))
    photos, names, sources, cells, others = [], [], [], [], []
    extra = {at: title for at, title in enumerate(header) if title and at not in columns.values()}
    for line, row in rows:
        if row[: len(header)] == header:  # lists that were joined repeat it
            continue
        place = f"{path}, line {line}"
        if any(row[len(header) :]):
            raise InputError(
                f"{place} has {len(row)} cells, but the header has {len(header)}: "
                "put quotes around a cell that holds the separator"
            )
        cell = {role: row[at] if at < len(row) else "" for role, at in columns.items()}
        for role in ("path", "person"):
            if not cell[role]:
                raise InputError(f"{place} has no {role}: fill it in, or remove the row")
        photos.append(_locate(cell["path"], path.parent))
        names.append(_person(cell["person"], place))
        sources.append(cell.get("source", ""))
        cells.append(Cell(place, cell.get("order", "")))
        others.append({title: row[at] for at, title in extra.items() if at < len(row) and row[at]})
    if not photos:
        raise InputError(f"{path} lists no photos")
    named = sources if any(sources) else None
    names = told_apart(one_spelling(names), others)
    details = details_by_name(names, others)
    dataset = Dataset(names, photos, sources=named, details=details)
    if not for_evaluation:
        return dataset

    def column(title: str) -> list[str]:
        return [row.get(title, "") for row in others]

    order, dated = read_order(cells)
    grouped = [title for title in extra.values() if plain_heading(title) in ("group", "groups")]
    splits = [*filter(is_split_heading, extra.values())]
    if len(grouped) > 1:
        raise InputError(f"{path} has {len(grouped)} group columns: rename all but one")
    if len(set(splits)) < len(splits):
        raise InputError(f"{path} repeats a split heading: number them split1, split2, ...")
    return replace(
        dataset,
        order=order,
        dated=dated,
        groups=group_labels(column(grouped[0])) if grouped else None,
        splits={title: column(title) for title in splits},
    )


def _text(path: Path) -> str:
    if (size := path.stat().st_size) > MAX_LIST_BYTES:
        raise LimitError(f"{path} has {size:,} bytes; the limit is {MAX_LIST_BYTES:,}")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None


def _table(path: Path, text: str) -> tuple[list[str], dict[str, int], Iterator[Row]]:
    """The separator is the one that makes a header of some early row."""
    for separator in ",;\t|":
        for skipped, (_, header) in enumerate(
            islice(_rows(path, text[:100_000], separator, strict=False), _HEADER_WITHIN), 1
        ):
            if {"path", "person"} <= (columns := _columns(header)).keys():
                return header, columns, islice(_rows(path, text, separator), skipped, None)
    raise InputError(
        f"{path} has no header row that names a `path` and a `person` column, "
        "such as: path,person,date"
    )


def _rows(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if any(row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check its quotes") from None


def _columns(header: list[str]) -> dict[str, int]:
    words = [*map(plain_heading, header)]
    return {
        role: words.index(heading)
        for role, headings in _HEADINGS.items()
        for heading in reversed(headings)
        if heading in words
    }


def _person(written: str, place: str) -> str:
    """Refuses a name that a spreadsheet has changed beyond repair."""
    for pattern, problem in _SPOILED.items():
        if re.fullmatch(pattern, written, re.IGNORECASE):
            raise InputError(f"{place}: {written!r} is {problem}")
    return without_zero_decimals(written)


def _locate(written: str, folder: Path) -> Path:
    """Relative to the list. Windows writes backslashes, and macOS decomposes accents."""
    path = folder / written.replace("\\", "/")
    if written.isascii():
        return path
    forms = (path, *(Path(unicodedata.normalize(form, str(path))) for form in ("NFC", "NFD")))
    return next((form for form in forms if os.path.exists(form)), path)  # noqa: PTH110
