"""The page of tables: writing it, and comparing it with a new measurement."""

import re
from collections.abc import Iterable, Iterator
from math import isclose
from typing import NamedTuple

# Vectors differ slightly between CPUs, and so do the last digits of a figure.
ABSOLUTE, RELATIVE = 0.0201, 0.02
_NUMBER = re.compile(r"[+−]?\d+\.\d+")
_OPENING = """# Result tables

`scripts/reproduce_papers.py` writes this page; do not edit it. [results.md](results.md) has the
method and the findings. Figures are percentages: a mean, a mean ± standard deviation over ten runs,
or a difference in points with its paired 95% interval.
"""


class Table(NamedTuple):
    title: str
    caption: str
    rows: list[list[str]]  # the first is the header; the first cell names a row
    timed: bool = False  # depends on the machine, so it is not compared


def render(tables: Iterable[Table]) -> str:
    parts = [_OPENING]
    for title, caption, (header, *rows), _ in tables:
        lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
        parts.append(f"## {title}\n\n{caption}\n\n{''.join(lines)}")
    return "\n".join(parts)


def compare(page: str, tables: Iterable[Table]) -> tuple[int, list[str]]:
    """How many measured cells were compared, and a line for each that the page has otherwise."""
    written = dict(cell for table in _parse(page) for cell in _cells(table))
    measured = dict(cell for table in tables if not table.timed for cell in _cells(table))
    return len(measured), [
        f"{' / '.join(place)}: the page has {written.get(place, 'nothing')}, measured {value}"
        for place, value in measured.items()
        if not _agree(written.get(place, ""), value)
    ]


def _parse(page: str) -> Iterator[Table]:
    for section in page.split("\n## ")[1:]:
        title, *lines = section.splitlines()
        rows = [line[2:-2].split(" | ") for line in lines if line.startswith("|")]
        yield Table(title, "", rows[:1] + rows[2:])


def _cells(table: Table) -> Iterator[tuple[tuple[str, str, str], str]]:
    (_, *header), *rows = table.rows
    for name, *cells in rows:
        for column, cell in zip(header, cells, strict=True):
            yield (table.title, name, column), cell


def _agree(written: str, measured: str) -> bool:
    old, new = (
        [float(number.replace("−", "-")) for number in _NUMBER.findall(cell)]
        for cell in (written, measured)
    )
    return _NUMBER.sub("#", written) == _NUMBER.sub("#", measured) and all(
        isclose(*pair, abs_tol=ABSOLUTE, rel_tol=RELATIVE) for pair in zip(old, new, strict=True)
    )
