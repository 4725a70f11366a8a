"""Each setting as a field of a form: its label, and its value as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from stillme.errors import SettingsError
from stillme.matching.scorers import SCORERS
from stillme.policies import POLICIES, find_policy
from stillme.records import Settings


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str
    kind: Literal["number", "count", "switch", "choice", "rate"] = "number"
    when_empty: str = ""  # what it means to leave it out, if it may be
    erases: str = ""  # what is lost when it is lowered or turned off
    only_rises: bool = False  # no key may lower it


ADVANCED = "Advanced"
GROUPS = {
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
        Field("audit_days", "Who did what", "It can only be lengthened here.", only_rises=True),
    ),
    ADVANCED: (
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
FIELDS = [field for group in GROUPS.values() for field in group]
LABELS = {field.name: field.label for field in FIELDS}


def choices(settings: Settings) -> dict[str, list[str]]:
    """A closed list, as `configure` would import any `module:Class` that it was given."""
    policies = [name for name in POLICIES if find_policy(name).capped]
    return {"policy": list(dict.fromkeys([*policies, settings.policy])), "scorer": list(SCORERS)}


def as_form(settings: Settings) -> dict[str, str]:
    """As a browser sends them."""
    return {field.name: _as_text(vars(settings)[field.name]) for field in FIELDS}


def changes_in(typed: Mapping[str, str], settings: Settings) -> dict[str, Any]:
    """The values of those typed fields that differ from the settings."""
    given = {f.name: _parsed(f, typed[f.name].strip(), settings) for f in FIELDS if f.name in typed}
    return {name: value for name, value in given.items() if value != vars(settings)[name]}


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
        if text not in choices(settings)[field.name]:
            raise SettingsError(f"“{field.label}” must be one from the list, not {text!r}")
        return text
    try:
        return int(text) if field.kind == "count" else float(text)
    except ValueError:
        kind = "whole number" if field.kind == "count" else "number"
        raise SettingsError(f"“{field.label}” must be a {kind}, not {text!r}") from None


def checked(old: Settings, changes: dict[str, object]) -> Settings:
    try:
        return old.changed(**changes)
    except SettingsError as error:
        if error.setting is None or error.fault is None:
            raise
        raise SettingsError(f"“{LABELS[error.setting]}” {error.fault}") from None
