"""A form that is sent again, by a double click, a reload or Back, repeats nothing."""

from collections.abc import Callable

from starlette.responses import Response

from stillme.records.keys import LOGIN_SECONDS
from stillme.server.console.request import PageRequest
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


def once(handler: Callable[[PageRequest], Response], request: PageRequest) -> Response:
    """Each showing of a page has its own `once` field. A question or a failure uses none up."""
    if not request.text("once"):
        return handler(request)
    path = request.http.url.path.removeprefix(request.url("/"))
    mark = digest(path, *(part for field in sorted(request.form.fields.items()) for part in field))
    if not request.gallery.mark_new({mark: LOGIN_SECONDS}):
        section = path.partition("/")[0]
        notice = "That form was already sent, so nothing was repeated."
        return request.go_to(request.url(f"/{_PAGES.get(section, section)}"), notice)
    try:
        return handler(request)
    finally:
        if not request.done:
            request.gallery.unmark(mark)
