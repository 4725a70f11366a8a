"""People's details and ids, from a list's other columns."""

import re
from collections import Counter, defaultdict

from stillme.vision.datasets.dataset import plain_heading

Cells = dict[str, str]  # one row's, by heading, without the empty ones
_PERSON_ID = re.compile(r"(person|staff|employee|member|student|badge|user)(id|number|no)")


def told_apart(names: list[str], rows: list[Cells]) -> list[str]:
    """A name shared by several ids gets the id after it, in brackets."""
    if (heading := _id_heading(names, rows)) is None:
        return names
    ids = [row.get(heading) for row in rows]
    borne: dict[str, set[str | None]] = defaultdict(set)
    for name, id_ in zip(names, ids, strict=True):
        borne[name] |= {id_} - {None}
    return [
        f"{name} ({id_})" if id_ and len(borne[name]) > 1 else name
        for name, id_ in zip(names, ids, strict=True)
    ]


def _id_heading(names: list[str], rows: list[Cells]) -> str | None:
    headings = dict.fromkeys(heading for row in rows for heading in row)
    words = {plain_heading(heading): heading for heading in headings}
    for word in filter(_PERSON_ID.fullmatch, words):
        return words[word]
    if (heading := words.get("id")) is None:
        return None
    # A bare `id` may number the photos. Then none repeats, though most names do.
    photos_each = Counter(names).values()
    mostly_repeated = len(photos_each) > 1 and 2 * sum(n > 1 for n in photos_each) > len(
        photos_each
    )
    all_differ = len({row.get(heading) for row in rows}) == len(rows)
    return None if all_differ and mostly_repeated else heading


def details_by_name(names: list[str], rows: list[Cells]) -> dict[str, Cells]:
    """A column that differs between one person's rows is about the photo, and is left out."""
    details: dict[str, Cells] = defaultdict(dict)
    differing = set()
    for name, row in zip(names, rows, strict=True):
        for heading, value in row.items():
            if details[name].setdefault(heading, value) != value:
                differing.add((name, heading))
    for name, heading in differing:
        del details[name][heading]
    return {name: cells for name, cells in details.items() if cells}
