"""The list of cameras and devices, and each one's settings."""

from typing import Any

from starlette.responses import Response

from stillme.errors import InputError
from stillme.jobs.cameras import probe_camera
from stillme.records import Source
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest
from stillme.vision import load_liveness

routes = Routes()

_EDGES = {"left": 0, "top": 0, "right": 100, "bottom": 100}  # of the whole picture, in percent


@routes.page("/cameras")
def cameras_page(visit: PageRequest) -> Response:
    return _show_all(visit)


@routes.action("/cameras", cameras_page)
def add(visit: PageRequest) -> Response:
    if not visit.text("stranger_minutes"):
        raise InputError("choose whether to keep strangers’ pictures")
    added = visit.service.set_source(
        visit.text("name"),
        url=visit.text("url"),
        certificate=visit.text("certificate").strip() or None,
        stranger_minutes=visit.decimal("stranger_minutes", "the minutes"),
        new=True,
    )
    onward = "/cameras" if visit.gallery.count_people() else "/start"
    return visit.go_to(visit.url(onward), f"Added {added.name}.")


@routes.action("/cameras/test", cameras_page)
def try_new(visit: PageRequest) -> Response:
    trust = visit.text("certificate").strip() or None
    frame = probe_camera(visit.text("url"), trust=trust)
    load_liveness()  # without which a new camera would not start
    return _show_all(visit, frame=frame)


@routes.page("/camera")
def camera_page(visit: PageRequest) -> Response:
    return _show_one(visit, visit.gallery.source(visit.text("source")))


@routes.action("/camera", camera_page)
def save(visit: PageRequest) -> Response:
    source = visit.gallery.source(visit.text("source"))
    edited = visit.edited(_as_fields(source))
    changes: dict[str, Any] = {"url": visit.text("url")} if visit.text("url").strip() else {}
    if "liveness" in edited:
        changes["liveness"] = visit.text("liveness")
    if "enabled" in edited:
        changes["enabled"] = bool(visit.text("enabled"))
    if "certificate" in edited:
        changes["certificate"] = visit.text("certificate").strip() or None
    if "stranger_minutes" in edited:
        changes["stranger_minutes"] = visit.decimal("stranger_minutes", "the minutes")
    if "one_in" in edited:
        changes["false_accept_rate"] = visit.rate("one_in") if visit.text("one_in") else None
    if edited & _EDGES.keys():
        edges = [visit.decimal(edge, f"the {edge} edge") for edge in _EDGES]
        changes["region"] = None if edges == [*_EDGES.values()] else [e / 100 for e in edges]
    if changes:
        visit.service.set_source(source.name, **changes)
    return visit.go_to(visit.url("/cameras"), "Saved." if changes else "Nothing was changed.")


@routes.action("/camera/test", camera_page)
def try_stored(visit: PageRequest) -> Response:
    source = visit.gallery.source(visit.text("source"))
    url = visit.text("url").strip() or visit.gallery.source_url(source.name) or ""
    frame = probe_camera(url, trust=visit.text("certificate").strip() or None)
    return _show_one(visit, source, frame=frame)


@routes.action("/camera/remove", cameras_page)
def remove(visit: PageRequest) -> Response:
    visit.service.remove_source(visit.text("source"))
    return visit.go_to(visit.url("/cameras"), "Removed. Its events stay.")


def _show_all(visit: PageRequest, **values: Any) -> Response:
    return visit.show("cameras.html", sources=visit.gallery.sources(), **values)


def _show_one(visit: PageRequest, source: Source, **values: Any) -> Response:
    usual = visit.gallery.settings.false_accept_rate
    fields = visit.form_for(_as_fields(source))
    return visit.show("camera.html", source=source, usual_rate=usual, **fields, **values)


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
