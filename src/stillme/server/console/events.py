"""Who came, and when: the feed of decisions, each day's attendance, and both as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from starlette.responses import Response

from stillme.errors import InputError, NotFoundError
from stillme.records import Attendance, Person
from stillme.records.text import spreadsheet_text
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest, download, start_of
from stillme.server.streaming import event_stream

routes = Routes()

_EVENTS, _PEOPLE = 50, 100  # on a page
_FILTERS = ("source", "from", "to", "outcome")  # that links keep, beside the person
_OUTCOMES = {"accepted": True, "refused": False}
_DAY = timedelta(days=1)


@routes.page("/events")
def events_page(visit: PageRequest) -> Response:
    gallery, chosen = visit.gallery, {name: visit.text(name).strip() for name in _FILTERS}
    show = partial(visit.show, "events.html", chosen=chosen, sources=gallery.sources())
    try:
        person = _person(visit)
        # Later pages stay as the first one was, so that arrivals push no row onto them.
        wanted = _wanted(visit, person) | {"before": visit.number("before", gallery.last_event + 1)}
        fetch = partial(gallery.events, by_time=True, newest_first=True, **wanted)
        events, total = visit.paged(fetch, _EVENTS), gallery.count_events(**wanted)
    except (InputError, NotFoundError) as error:
        visit.fail(error)
        return show(name=visit.text("name"))
    name, kept = person.name if person else "", chosen | {"person": person and person.id}
    return show(events=events, total=total, name=name, kept=kept, before=wanted["before"])


@routes.page("/events/csv")
def events_csv(visit: PageRequest) -> Response:
    events = visit.gallery.events(by_time=True, **_wanted(visit, _person(visit)))
    rows = ((e.at, e.about, e.accepted, e.source, e.kind, e.reason, e.id) for e in events)
    headings = "time", "person", "accepted", "camera", "kind", "reason", "event"
    return _download(visit, "events", headings, rows)


@routes.page("/events/stream")
def stream(visit: PageRequest) -> Response:
    return event_stream(
        visit.service,
        visit.gallery.last_event,
        lambda _: True,
        lambda: visit.keyring.check_login(visit.secret) is not None,
    )


@routes.page("/day")
def day_page(visit: PageRequest) -> Response:
    day = visit.day("day") or date.today()
    everybody = _attendance(visit, day)
    return visit.show(
        "day.html",
        day=day,
        day_before=day - _DAY,
        day_after=day + _DAY,
        came=sum(bool(each.visits) for each in everybody),
        total=len(everybody),
        rows=visit.paged(lambda limit, offset: everybody[offset:][:limit], _PEOPLE),
    )


@routes.page("/day/csv")
def day_csv(visit: PageRequest) -> Response:
    day = visit.day("day") or date.today()
    rows = ((each.person, each.first, each.last, each.visits) for each in _attendance(visit, day))
    return _download(visit, str(day), ("person", "first", "last", "visits"), rows)


def _person(visit: PageRequest) -> Person | None:
    if name := visit.text("name").strip():
        return visit.gallery.person(name)
    return visit.person() if visit.text("person") else None


def _wanted(visit: PageRequest, person: Person | None) -> dict[str, Any]:
    first, last = visit.day("from"), visit.day("to")
    return {
        "name": person and person.name,
        "source": visit.text("source").strip() or None,
        "accepted": _OUTCOMES.get(visit.text("outcome")),
        "since": first and start_of(first),
        "until": last and start_of(last + _DAY),
    }


def _attendance(visit: PageRequest, day: date) -> list[Attendance]:
    """Those who came first."""
    return sorted(visit.gallery.attendance(day), key=lambda each: not each.visits)


def _download(
    visit: PageRequest, name: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
) -> Response:
    text = io.StringIO()
    csv.writer(text).writerows([headings, *([*map(_cell, row)] for row in rows)])
    visit.gallery.record("export events", name)
    # Without the byte order mark, Excel takes it for the local code page.
    return download(text.getvalue().encode("utf-8-sig"), f"stillme-{name}.csv", "text/csv")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):  # in some countries a spreadsheet starts a new cell at a semicolon
        return ";".join(map(spreadsheet_text, value.split(";")))
    return value
