"""The settings page, and what it asks before a change that erases or loosens."""

from typing import Any

from starlette.responses import Response

from stillme.errors import LooseThresholdError
from stillme.server.console.rendering import counted
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes
from stillme.server.console.setting_fields import (
    ADVANCED,
    FIELDS,
    GROUPS,
    as_form,
    changes_in,
    checked,
    choices,
)

routes = Routes()

_LOSSES = {
    "faces": "learned face",
    "crops": "picture",
    "sightings": "recent visit",
    "events": "event",
    "updates": "recorded change",
    "audit_entries": "audit record",
}
_RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


@routes.page("/settings")
def settings_page(request: PageRequest) -> Response:
    return show_settings(request)


def show_settings(request: PageRequest, **values: Any) -> Response:
    settings = request.gallery.settings
    return request.show(
        "settings.html",
        settings=settings,
        groups=GROUPS,
        advanced=ADVANCED,
        **request.form_for(as_form(settings)),
        rates=sorted({*_RATES, settings.false_accept_rate}, reverse=True),
        choices=choices(settings),
        keys=request.keyring.keys(),
        own_key=request.key,
        **values,
    )


@routes.action("/settings", settings_page)
def save(request: PageRequest) -> Response:
    old = request.gallery.settings
    edited = request.edited(as_form(old))
    changes = changes_in({name: request.text(name) for name in edited}, old)
    new = checked(old, changes)
    # The agreement is to the values, as the counts move while a site is busy.
    lowered = [f for f in FIELDS if f.erases and vars(new)[f.name] < vars(old)[f.name]]
    agreement = " ".join(f"{field.name}={vars(new)[field.name]}" for field in lowered)
    force = request.text("forced") == str(new.threshold)
    try:
        if lowered and request.text("agreed") != agreement:
            losses = ", ".join(field.erases for field in lowered)
            lost = vars(request.gallery.preview_configure(force=force, **changes))
            counts = ", ".join(counted(n, _LOSSES[kind]) for kind, n in lost.items() if n)
            return show_settings(request, losses=losses, counts=counts, agreement=agreement)
        if changes.get("review_only") is False and (waiting := request.gallery.review()):
            if not request.text("waiting"):
                return show_settings(request, undecided=len(waiting), agreement=agreement)
            if request.text("waiting") == "dismiss":
                request.gallery.preview_configure(force=force, **changes)  # fail before any change
                request.gallery.dismiss([sighting.id for sighting in waiting])
        request.gallery.configure(force=force, **changes)
    except LooseThresholdError as error:
        return show_settings(request, risk=error.problem, forced=str(new.threshold))
    return request.go_to(request.url("/settings"), "Saved." if changes else "Nothing was changed.")
