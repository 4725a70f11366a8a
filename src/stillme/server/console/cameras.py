"""The list of cameras and devices, and each one's settings."""

from typing import Any

from starlette.responses import Response

from stillme.errors import InputError
from stillme.jobs.cameras import probe_camera
from stillme.records import Source
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes
from stillme.vision import load_liveness

routes = Routes()

_EDGES = {"left": 0, "top": 0, "right": 100, "bottom": 100}  # of the whole picture, in percent


@routes.page("/cameras")
def cameras_page(request: PageRequest) -> Response:
    return _show_all(request)


@routes.action("/cameras", cameras_page)
def add(request: PageRequest) -> Response:
    if not request.text("stranger_minutes"):
        raise InputError("choose whether to keep strangers’ pictures")
    added = request.service.set_source(
        request.text("name"),
        url=request.text("url"),
        certificate=request.text("certificate").strip() or None,
        stranger_minutes=request.decimal("stranger_minutes", "the minutes"),
        new=True,
    )
    onward = "/cameras" if request.gallery.count_people() else "/start"
    return request.go_to(request.url(onward), f"Added {added.name}.")


@routes.action("/cameras/test", cameras_page)
def try_new(request: PageRequest) -> Response:
    trust = request.text("certificate").strip() or None
    frame = probe_camera(request.text("url"), trust=trust)
    load_liveness()  # without which a new camera would not start
    return _show_all(request, frame=frame)


@routes.page("/camera")
def camera_page(request: PageRequest) -> Response:
    return _show_one(request, request.gallery.source(request.text("source")))


@routes.action("/camera", camera_page)
def save(request: PageRequest) -> Response:
    source = request.gallery.source(request.text("source"))
    edited = request.edited(_as_fields(source))
    changes: dict[str, Any] = {"url": request.text("url")} if request.text("url").strip() else {}
    if "liveness" in edited:
        changes["liveness"] = request.text("liveness")
    if "enabled" in edited:
        changes["enabled"] = bool(request.text("enabled"))
    if "certificate" in edited:
        changes["certificate"] = request.text("certificate").strip() or None
    if "stranger_minutes" in edited:
        changes["stranger_minutes"] = request.decimal("stranger_minutes", "the minutes")
    if "one_in" in edited:
        changes["false_accept_rate"] = request.rate("one_in") if request.text("one_in") else None
    if edited & _EDGES.keys():
        edges = [request.decimal(edge, f"the {edge} edge") for edge in _EDGES]
        changes["region"] = None if edges == [*_EDGES.values()] else [e / 100 for e in edges]
    if changes:
        request.service.set_source(source.name, **changes)
    return request.go_to(request.url("/cameras"), "Saved." if changes else "Nothing was changed.")


@routes.action("/camera/test", camera_page)
def try_stored(request: PageRequest) -> Response:
    source = request.gallery.source(request.text("source"))
    url = request.text("url").strip() or request.gallery.source_url(source.name) or ""
    frame = probe_camera(url, trust=request.text("certificate").strip() or None)
    return _show_one(request, source, frame=frame)


@routes.action("/camera/remove", cameras_page)
def remove(request: PageRequest) -> Response:
    request.service.remove_source(request.text("source"))
    return request.go_to(request.url("/cameras"), "Removed. Its events stay.")


def _show_all(request: PageRequest, **values: Any) -> Response:
    return request.show("cameras.html", sources=request.gallery.sources(), **values)


def _show_one(request: PageRequest, source: Source, **values: Any) -> Response:
    usual = request.gallery.settings.false_accept_rate
    fields = request.form_for(_as_fields(source))
    return request.show("camera.html", source=source, usual_rate=usual, **fields, **values)


def _as_fields(source: Source) -> dict[str, str]:
    edges = [100 * edge for edge in source.region] if source.region else _EDGES.values()
    return {
        "enabled": "on" if source.enabled else "",
        "liveness": source.liveness,
        "stranger_minutes": f"{source.stranger_minutes:g}",
        "one_in": f"{1 / source.false_accept_rate:.10g}" if source.false_accept_rate else "",
        "certificate": source.certificate or "",
        **{name: f"{edge:g}" for name, edge in zip(_EDGES, edges, strict=True)},
    }
