"""`events` and `attendance`: who came, and when."""

import csv
import io
import sys
from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption, LimitOption
from stillme.cli.output import harmless, show_json, show_records, tell
from stillme.cli.values import moment
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.gallery import Gallery
    from stillme.records import Event

_PAGE, _LATEST = 5000, 50
_COLUMNS = (
    "id",
    "at",
    "kind",
    "claimed",
    "person",
    "accepted",
    "score",
    "source",
    "sighting",
    "refusal",
)
_UNSCORED = ("no face", "nobody enrolled")  # refusals whose score is a placeholder
_Csv = Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")]
_Source = Annotated[str | None, typer.Option(metavar="NAME", help="Only from there.")]


def events(
    after: Annotated[
        int | None, typer.Option(min=0, metavar="ID", help="Only events after this one.")
    ] = None,
    limit: LimitOption = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only theirs.")] = None,
    source: _Source = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only visits from this day or time on.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only visits before this day or time.")
    ] = None,
    accepted: Annotated[
        bool | None, typer.Option(help="Only those that were, or were not.")
    ] = None,
    as_csv: _Csv = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List decisions, oldest first.

    Without --after, the table has only the latest; --csv and --json have them all.
    """
    from stillme.records import Event

    _require_one_format(as_csv, as_json)
    only: dict[str, Any] = {"name": person, "source": source, "accepted": accepted}
    only |= {"since": moment(since), "until": moment(until)}
    with open_gallery(gallery) as opened:
        found = _paged(opened, after or 0, limit, **only)
        if as_csv:
            _show_csv(found, Event)
        elif as_json:
            for event in found:
                show_json(event)
        elif after is not None:
            _show_events(list(found), if_none=f"No event follows {after}.")
        else:
            most = _LATEST if limit is None else limit
            latest = opened.events(limit=most, newest_first=True, **only)
            _show_events(latest[::-1], if_none="There are no events.")
            if limit is None and len(latest) == _LATEST:
                total = opened.count_events(**only)
                tell(f"These are the latest {_LATEST} of {total:,}; --after 0 lists them all.")


def attendance(
    day: Annotated[
        str | None, typer.Argument(metavar="DAY", help="Such as 2024-02-01. Default: today.")
    ] = None,
    source: _Source = None,
    as_csv: _Csv = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List each person's first and last visit of a day, and who did not come."""
    from stillme.records import Attendance

    _require_one_format(as_csv, as_json)
    with open_gallery(gallery) as opened:
        found = opened.attendance((moment(day) or datetime.now()).date(), source=source)
    if as_csv:
        _show_csv(iter(found), Attendance)
    else:
        columns = ("person", "visits", "first", "last")
        show_records(found, columns, as_json, if_none="Nobody is enrolled.")


def _show_events(found: list[Event], *, if_none: str) -> None:
    rows = [
        SimpleNamespace(**vars(event) | {"score": None}) if event.refusal in _UNSCORED else event
        for event in found
    ]
    show_records(rows, _COLUMNS, False, if_none=if_none)


def _require_one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise InputError("choose one of --csv and --json")


def _paged(gallery: Gallery, after: int, limit: int | None, **only: Any) -> Iterator[Event]:
    left = sys.maxsize if limit is None else limit
    while page := gallery.events(after, limit=min(left, _PAGE), **only):
        yield from page
        after, left = page[-1].id, left - len(page)


def _show_csv(found: Iterator[Any], record: Any) -> None:
    from stillme.records.text import spreadsheet_text

    def as_cell(value: Any) -> Any:
        if isinstance(value, datetime):
            return value.isoformat(timespec="seconds")
        return spreadsheet_text(harmless(value)) if isinstance(value, str) else value

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    columns = [field.name for field in fields(record)]
    writer = csv.writer(sys.stdout)
    writer.writerow(columns)
    writer.writerows([as_cell(getattr(row, column)) for column in columns] for row in found)
    sys.stdout.flush()
