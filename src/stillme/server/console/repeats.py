"""A form that is sent again, by a double click, a reload or Back, repeats nothing."""

from collections.abc import Callable

from starlette.responses import Response

from stillme.records.keys import LOGIN_SECONDS
from stillme.server.console.visit import PageRequest
from stillme.server.marks import digest

# Where a repeat leads, by the first part of the form's path, if that is not a page itself.
_PAGES = {
    "keys": "settings",
    "camera": "cameras",
    "mqtt": "notifications",
    "webhooks": "notifications",
    "sightings": "people",
    "update": "",
    "backup": "",
}


def once(handler: Callable[[PageRequest], Response], visit: PageRequest) -> Response:
    """Each showing of a page has its own `once` field. A question or a failure uses none up."""
    if not visit.text("once"):
        return handler(visit)
    path = visit.request.url.path.removeprefix(visit.url("/"))
    mark = digest(path, *(part for field in sorted(visit.form.fields.items()) for part in field))
    if not visit.gallery.mark_new({mark: LOGIN_SECONDS}):
        section = path.partition("/")[0]
        notice = "That form was already sent, so nothing was repeated."
        return visit.go_to(visit.url(f"/{_PAGES.get(section, section)}"), notice)
    try:
        return handler(visit)
    finally:
        if not visit.done:
            visit.gallery.unmark(mark)
