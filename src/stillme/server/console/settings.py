"""The settings page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from starlette.responses import Response

from stillme.errors import LooseThresholdError, SettingsError
from stillme.matching.scorers import SCORERS
from stillme.policies import POLICIES, find_policy
from stillme.records import Settings
from stillme.server.console.rendering import counted
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes

routes = Routes()


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str
    kind: Literal["number", "count", "switch", "choice", "rate"] = "number"
    when_empty: str = ""  # what it means to leave it out, if it may be
    erases: str = ""  # what is lost when it is lowered or turned off


_ADVANCED = "Advanced"
_GROUPS = {
    "Matching and learning": (
        Field(
            "false_accept_rate", "Strangers let in", "Stricter also misses more members.", "rate"
        ),
        Field("review_only", "Review only", "Learn no face until you confirm it.", "switch"),
        Field(
            "keep_crops",
            "Keep pictures",
            "Small pictures of faces, to show here and to move to another model.",
            "switch",
            erases="every stored picture",
        ),
        Field(
            "keep_stranger_crops",
            "Keep strangers’ pictures",
            "From every camera, for as long as faces from visits. They have not agreed to it.",
            "switch",
            erases="strangers’ pictures",
        ),
    ),
    "Days to keep": (
        Field(
            "sighting_days",
            "Faces from visits",
            "Undo reaches as far back.",
            erases="older faces from visits, and history",
        ),
        Field("event_days", "Events", "0 keeps none, and sends none.", erases="older events"),
        Field("audit_days", "Who did what", "It can only be lengthened here."),
    ),
    _ADVANCED: (
        Field(
            "threshold",
            "Fixed threshold",
            "A score to use in place of the estimate. The share of strangers then no longer holds.",
            when_empty="Estimated",
        ),
        Field("policy", "Policy", "The rule that chooses which faces to learn.", "choice"),
        Field(
            "scorer", "Scorer", "How a person’s faces make one score.", "choice", "The policy’s own"
        ),
        Field(
            "max_templates",
            "Faces in use a person",
            "The most faces that a person is matched by.",
            "count",
            erases="learned faces past the new limit, with their visits",
        ),
        Field(
            "max_sightings",
            "Most faces from visits",
            "",
            "count",
            erases="faces past the new limit",
        ),
        Field("max_events", "Most events", "", "count", erases="events past the new limit"),
    ),
}
LABELS = {field.name: field.label for group in _GROUPS.values() for field in group}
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
        groups=_GROUPS,
        advanced=_ADVANCED,
        **request.form_for(_as_fields(settings)),
        rates=sorted({*_RATES, settings.false_accept_rate}, reverse=True),
        choices=_choices(settings),
        keys=request.keyring.keys(),
        own_key=request.key,
        **values,
    )


@routes.action("/settings", settings_page)
def save(request: PageRequest) -> Response:
    old = request.gallery.settings
    changes: dict[str, Any] = {}
    edited = request.edited(_as_fields(old))
    for field in (field for field in _fields() if field.name in edited):
        if (value := _parsed(field, request.text(field.name).strip(), old)) != vars(old)[
            field.name
        ]:
            changes[field.name] = value
    new = _checked(old, changes)
    if new.audit_days < old.audit_days:
        raise SettingsError(
            "so that no key can hide its work, “Who did what” cannot be shortened here"
        )
    # The agreement is to the values, as the counts move while a site is busy.
    lowered = [f for f in _fields() if f.erases and vars(new)[f.name] < vars(old)[f.name]]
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


def _fields() -> Iterator[Field]:
    for group in _GROUPS.values():
        yield from group


def _choices(settings: Settings) -> dict[str, list[str]]:
    """A closed list, as `configure` would import any `module:Class` that it was given."""
    policies = [name for name in POLICIES if find_policy(name).capped]
    return {"policy": list(dict.fromkeys([*policies, settings.policy])), "scorer": list(SCORERS)}


def _as_fields(settings: Settings) -> dict[str, str]:
    """As a browser sends them."""
    return {field.name: _as_text(vars(settings)[field.name]) for field in _fields()}


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else ""
    return "" if value is None else str(value).removesuffix(".0")


def _parsed(field: Field, text: str, settings: Settings) -> object:
    if field.kind == "switch":
        return bool(text)
    if not text and field.when_empty:
        return None
    if field.kind == "choice":
        if text not in _choices(settings)[field.name]:
            raise SettingsError(f"“{field.label}” must be one from the list, not {text!r}")
        return text
    try:
        return int(text) if field.kind == "count" else float(text)
    except ValueError:
        kind = "whole number" if field.kind == "count" else "number"
        raise SettingsError(f"“{field.label}” must be a {kind}, not {text!r}") from None


def _checked(old: Settings, changes: dict[str, object]) -> Settings:
    try:
        return old.changed(**changes)
    except SettingsError as error:
        if error.setting is None or error.fault is None:
            raise
        raise SettingsError(f"“{LABELS[error.setting]}” {error.fault}") from None
