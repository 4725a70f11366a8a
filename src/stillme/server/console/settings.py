"""The settings page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from starlette.responses import Response

from stillme.errors import LooseThresholdError, SettingsError
from stillme.matching.scorers import SCORERS
from stillme.policies import POLICIES, find_policy
from stillme.records import Settings
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest

routes = Routes()


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str
    kind: Literal["number", "switch", "choice", "rate"] = "number"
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
        Field("audit_days", "Who did what", "", erases="older records of who did what"),
    ),
    _ADVANCED: (
        Field(
            "threshold",
            "Fixed threshold",
            "A score to use in place of the estimate. The share of strangers then no longer holds.",
            when_empty="Estimated",
        ),
        Field("policy", "Policy", "The rule that turns sightings into templates.", "choice"),
        Field("scorer", "Scorer", "How templates make a score.", "choice", "The policy’s own"),
        Field(
            "max_templates",
            "Templates a person",
            "The most faces that a person is matched by.",
            erases="learned templates past the new limit, with their sightings",
        ),
        Field("max_sightings", "Most sightings", "", erases="sightings past the new limit"),
        Field("max_events", "Most events", "", erases="events past the new limit"),
    ),
}
_RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


@routes.page("/settings")
def settings_page(visit: PageRequest) -> Response:
    return show_settings(visit)


def show_settings(visit: PageRequest, **values: Any) -> Response:
    settings = visit.gallery.settings
    return visit.show(
        "settings.html",
        settings=settings,
        groups=_GROUPS,
        advanced=_ADVANCED,
        **visit.form_for(_as_fields(settings)),
        rates=sorted({*_RATES, settings.false_accept_rate}, reverse=True),
        choices=_choices(settings),
        keys=visit.keyring.keys(),
        own_key=visit.key,
        **values,
    )


@routes.action("/settings", settings_page)
def save(visit: PageRequest) -> Response:
    old = visit.gallery.settings
    changes: dict[str, Any] = {}
    edited = visit.edited(_as_fields(old))
    for field in (field for field in _fields() if field.name in edited):
        if (value := _parsed(field, visit.text(field.name).strip(), old)) != vars(old)[field.name]:
            changes[field.name] = value
    new = _checked(old, changes)
    # The agreement is to the values, as the counts move while a site is busy.
    lowered = [f for f in _fields() if f.erases and vars(new)[f.name] < vars(old)[f.name]]
    agreement = " ".join(f"{field.name}={vars(new)[field.name]}" for field in lowered)
    force = visit.text("forced") == str(new.threshold)
    try:
        if lowered and visit.text("agreed") != agreement:
            losses = ", ".join(field.erases for field in lowered)
            counts = str(visit.gallery.preview_configure(force=force, **changes))
            return show_settings(visit, losses=losses, counts=counts, agreement=agreement)
        if changes.get("review_only") is False and (waiting := visit.gallery.review()):
            if not visit.text("waiting"):
                return show_settings(visit, undecided=len(waiting), agreement=agreement)
            if visit.text("waiting") == "dismiss":
                visit.gallery.preview_configure(force=force, **changes)  # fail before any change
                visit.gallery.dismiss([sighting.id for sighting in waiting])
        visit.gallery.configure(force=force, **changes)
    except LooseThresholdError as error:
        return show_settings(visit, risk=str(error).partition(";")[0], forced=str(new.threshold))
    return visit.go_to(visit.url("/settings"), "Saved." if changes else "Nothing was changed.")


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
        return float(text)
    except ValueError:
        raise SettingsError(f"“{field.label}” must be a number, not {text!r}") from None


def _checked(old: Settings, changes: dict[str, object]) -> Settings:
    try:
        return old.changed(**changes)
    except SettingsError as error:
        labels = {field.name: field.label for field in _fields()}
        if error.setting is None or error.fault is None:
            raise
        fault = error.fault.replace("of type int", "a whole number")
        raise SettingsError(f"“{labels[error.setting]}” {fault}") from None
