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
from stillme.server.console.request import PageRequest, download, start_of
from stillme.server.console.routing import Routes
from stillme.server.streaming import event_stream

routes = Routes()

_EVENTS, _PEOPLE = 50, 100  # on a page
_FILTERS = ("source", "from", "to", "outcome")  # that links keep, beside the person
_OUTCOMES = {"accepted": True, "refused": False}
_DAY = timedelta(days=1)


@routes.page("/events")
def events_page(request: PageRequest) -> Response:
    gallery, chosen = request.gallery, {name: request.text(name).strip() for name in _FILTERS}
    show = partial(request.show, "events.html", chosen=chosen, sources=gallery.sources())
    try:
        person = _person(request)
        # Later pages stay as the first one was, so that arrivals push no row onto them.
        wanted = _wanted(request, person) | {
            "before": request.number("before", gallery.last_event + 1)
        }
        fetch = partial(gallery.events, by_time=True, newest_first=True, **wanted)
        events = request.paged(fetch, _EVENTS, gallery.count_events(**wanted))
    except (InputError, NotFoundError) as error:
        request.fail(error)
        return show(name=request.text("name"))
    name, kept = person.name if person else "", chosen | {"person": person and person.id}
    return show(events=events, name=name, kept=kept, before=wanted["before"])


@routes.page("/events/csv")
def events_csv(request: PageRequest) -> Response:
    events = request.gallery.events(by_time=True, **_wanted(request, _person(request)))
    rows = ((e.at, e.about, e.accepted, e.source, e.kind, e.reason, e.id) for e in events)
    headings = "time", "person", "accepted", "camera", "kind", "reason", "event"
    return _download(request, "events", headings, rows)


@routes.page("/events/stream")
def stream(request: PageRequest) -> Response:
    return event_stream(
        request.service,
        request.gallery.last_event,
        lambda _: True,
        lambda: request.keyring.check_login(request.secret) is not None,
    )


@routes.page("/day")
def day_page(request: PageRequest) -> Response:
    day = request.day("day") or date.today()
    everybody = _attendance(request, day)
    return request.show(
        "day.html",
        day=day,
        day_before=day - _DAY,
        day_after=day + _DAY,
        expired=(date.today() - day).days >= request.gallery.settings.event_days,
        came=sum(bool(each.visits) for each in everybody),
        rows=request.page_of(everybody, _PEOPLE),
        camera=request.text("source"),
        sources=request.gallery.sources(),
    )


@routes.page("/day/csv")
def day_csv(request: PageRequest) -> Response:
    day = request.day("day") or date.today()
    rows = ((each.person, each.first, each.last, each.visits) for each in _attendance(request, day))
    return _download(request, str(day), ("person", "first", "last", "visits"), rows)


def _person(request: PageRequest) -> Person | None:
    if name := request.text("name").strip():
        return request.gallery.person(name)
    return request.person_if_given()


def _wanted(request: PageRequest, person: Person | None) -> dict[str, Any]:
    first, last = request.day("from"), request.day("to")
    return {
        "name": person and person.name,
        "source": request.text("source").strip() or None,
        "accepted": _OUTCOMES.get(request.text("outcome")),
        "since": first and start_of(first),
        "until": last and start_of(last + _DAY),
    }


def _attendance(request: PageRequest, day: date) -> list[Attendance]:
    """Those who came first."""
    everybody = request.gallery.attendance(day, source=request.text("source") or None)
    return sorted(everybody, key=lambda each: not each.visits)


def _download(
    request: PageRequest, name: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
) -> Response:
    text = io.StringIO()
    csv.writer(text).writerows([headings, *([*map(_cell, row)] for row in rows)])
    request.gallery.record("export events", name)
    # Without the byte order mark, Excel takes it for the local code page.
    return download(text.getvalue().encode("utf-8-sig"), f"stillme-{name}.csv", "text/csv")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return spreadsheet_text(value) if isinstance(value, str) else value
