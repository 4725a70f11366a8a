"""Who came, and when: the feed of decisions, each day's attendance, and both as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from starlette.responses import Response

from stillme.errors import InputError, NotFoundError, UnknownPersonError
from stillme.records import Attendance, Event, Person
from stillme.records.text import spreadsheet_text
from stillme.server.console.request import PageRequest, download, start_of
from stillme.server.console.routing import Routes
from stillme.server.streaming import event_stream

routes = Routes()

_EVENTS, _PEOPLE = 50, 100  # on a page
_SUGGESTED = 4  # names, when a search finds several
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
    rows = ((e.at, *_whose(e), e.source, e.kind, e.reason, e.id) for e in events)
    headings = (
        "time",
        "person",
        "accepted",
        "rejected later",
        "name tried",
        "camera",
        "kind",
        "reason",
        "event",
    )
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
    details = {person.id: person.details for person in request.gallery.people()}
    columns = sorted({column for theirs in details.values() for column in theirs})
    rows = (
        (a.person, a.first, a.last, a.visits, day, *map(details.get(a.person_id, {}).get, columns))
        for a in _attendance(request, day)
    )
    return _download(
        request, str(day), ("person", "first", "last", "visits", "day", *columns), rows
    )


def _person(request: PageRequest) -> Person | None:
    """By id, by name, or by a search that finds one person."""
    if not (name := request.text("name").strip()):
        return request.person_if_given()
    try:
        return request.gallery.person(name)
    except UnknownPersonError:
        if not (found := request.gallery.people(name, limit=_SUGGESTED)):
            raise
    if len(found) > 1:
        raise InputError(f"several people fit, such as {', '.join(p.name for p in found)}")
    return found[0]


def _wanted(request: PageRequest, person: Person | None) -> dict[str, Any]:
    first, last = request.day("from"), request.day("to")
    if first and last and last < first:
        raise InputError("“From” is after “To”")
    return {
        "name": person and person.name,
        "source": request.text("source").strip() or None,
        "accepted": _OUTCOMES.get(request.text("outcome")),
        "since": first and start_of(first),
        "until": last and start_of(last + _DAY),
    }


def _whose(event: Event) -> tuple[str | None, bool, bool, str | None]:
    """A refused or rejected visit may be somebody else's, so its name has a column apart."""
    person = None if event.rejected else event.person
    return person, event.accepted, event.rejected, None if person else event.about


def _attendance(request: PageRequest, day: date) -> list[Attendance]:
    """Those who came first."""
    everybody = request.gallery.attendance(day, source=request.text("source") or None)
    return sorted(everybody, key=lambda each: not each.visits)


def _download(
    request: PageRequest, name: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
) -> Response:
    text = io.StringIO()
    csv.writer(text).writerows([*map(_cell, row)] for row in (headings, *rows))
    request.gallery.record("export events", name)
    # Without the byte order mark, Excel takes it for the local code page.
    return download(text.getvalue().encode("utf-8-sig"), f"stillme-{name}.csv", "text/csv")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        value if value is None or isinstance(value, int | float) else spreadsheet_text(str(value))
    )
