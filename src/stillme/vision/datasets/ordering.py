"""A column of numbers or dates that puts samples in order. Nothing ambiguous is guessed."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/.:]) ?(\d{1,2})\2 ?(\d{1,4})(?!\d)(.*)")
_ISO = "write dates as year-month-day, such as 2024-02-01"


class Cell(NamedTuple):
    place: str
    text: str


def read_order(cells: list[Cell]) -> tuple[NDArray[np.float64] | None, bool]:
    """The values, or None for an empty column, and whether they are seconds since 1970."""
    if not any(cell.text for cell in cells):
        return None, False
    for cell in cells:
        if not cell.text:
            raise InputError(f"{cell.place} has no order or date, though other rows do")
    if _NUMBER.fullmatch(cells[0].text):
        return np.array([_number(cell) for cell in cells]), False
    return _dates(cells), True


def _number(cell: Cell) -> float:
    if not _NUMBER.fullmatch(cell.text):
        raise InputError(f"{cell.place}: {cell.text!r} is not a number, as the first row's is")
    if _THOUSANDS.fullmatch(cell.text):
        raise InputError(
            f"{cell.place}: {cell.text!r} may be thousands or a fraction; write whole numbers "
            "without separators"
        )
    return float(cell.text.replace(",", "."))


def _dates(cells: list[Cell]) -> NDArray[np.float64]:
    """One reading must fit the whole column, so a single 25/12/2024 settles 01/02/2024."""
    readings: dict[str, list[float]] = {"dmy": [], "mdy": [], "ymd": []}
    for cell in cells:
        for layout in list(readings):
            try:
                readings[layout].append(_seconds(cell.text, layout))
            except ValueError, OverflowError:
                del readings[layout]
        if not readings:
            raise InputError(f"{cell.place}: cannot read {cell.text!r} as a date; {_ISO}")
    table = np.array(list(readings.values()))
    for row in np.flatnonzero((table != table[0]).any(0)):
        place, text = cells[row]
        raise InputError(f"{place}: {text!r} may have its day or its month first; {_ISO}")
    return np.array(table[0])


def _seconds(text: str, layout: str) -> float:
    from dateutil.parser import parse

    if numeric := _NUMERIC_DATE.fullmatch(text):
        first, separator, second, third, clock = numeric.groups()
        if len(first) == 4:
            layout = "ymd"
        elif separator == ".":  # nobody writes the month first with dots
            layout = "dmy"
        part = dict(zip(layout, (first, second, third), strict=True))
        if separator == ":" and len(first) < 4:
            raise ValueError("a time of day, with no date")
        year = "%Y" if len(part["y"]) > 2 else "%y"
        day = datetime.strptime("{y} {m} {d}".format(**part), f"{year} %m %d")
        text = f"{day:%Y-%m-%d}{clock}"
    moment: datetime = parse(text, default=datetime(1, 1, 1))
    if moment.year == 1:
        raise ValueError("no year")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
