"""A gallery's stored settings and their ranges."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, get_args

from stillme.errors import InputError, SettingsError

_RANGES = {
    "max_templates": (1, 64),
    "false_accept_rate": (1e-9, 0.1),
    "threshold": (-math.inf, math.inf),
    "sighting_days": (1e-9, 3650),
    "max_sightings": (1, 1_000_000),
    "event_days": (0, 3650),
    "max_events": (1, 100_000_000),
    "audit_days": (1, 3650),
}
_NOUNS = ("learned face", "stored picture", "sighting", "event", "recorded change", "audit record")


@dataclass(frozen=True)
class Settings:
    model: str = "sface"
    cropped: bool = False  # photos are already tight crops, so no detector runs
    policy: str = "anchored"
    scorer: str | None = None  # None: the one that the policy names
    max_templates: int = 6
    false_accept_rate: float = 0.001
    threshold: float | None = None  # a fixed score, in place of the estimate
    review_only: bool = False
    keep_crops: bool = True
    keep_stranger_crops: bool = False
    sighting_days: float = 30.0
    max_sightings: int = 5000
    event_days: float = 90.0
    max_events: int = 500_000
    audit_days: float = 365.0

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = _as_declared(setting.name, getattr(self, setting.name), setting.type)
            object.__setattr__(self, setting.name, value)
            low, high = _RANGES.get(setting.name, (None, None))
            if low is not None and value is not None and not low <= value <= high:
                limits = (f"{limit:,.9f}".rstrip("0").removesuffix(".") for limit in (low, high))
                fault = f"must be from {' to '.join(limits)}, not {value}"
                raise SettingsError.of(setting.name, fault)

    def require_no_looser(self, rate: float | None) -> None:
        """A call may ask for a stricter false accept rate than the gallery's."""
        if rate is not None and not 0 < rate <= self.false_accept_rate:
            raise InputError(
                f"false_accept_rate must be above 0 and at most the gallery's "
                f"{self.false_accept_rate:g}, not {rate:g}"
            )

    def changed(self, **changes: Any) -> Settings:
        known = vars(self)
        for name in changes.keys() - known.keys():
            raise SettingsError(f"there is no setting {name!r}; choose from {', '.join(known)}")
        return Settings(**known | changes)


@dataclass(frozen=True)
class Losses:
    """What a change of settings erases. False if that is nothing."""

    faces: int = 0  # learned ones
    crops: int = 0
    sightings: int = 0
    events: int = 0
    updates: int = 0  # of the history
    audit_entries: int = 0

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        counts = zip(vars(self).values(), _NOUNS, strict=True)
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in counts if n) or "nothing"


def _as_declared(name: str, value: Any, declared: Any) -> Any:
    kind = (get_args(declared) or (declared,))[0]
    if isinstance(value, bool) == (kind is bool):
        if isinstance(value, Real) and kind is float:
            return float(value)
        if isinstance(value, Real) and kind is int and value % 1 == 0:
            return int(float(value))
        if isinstance(value, declared):
            return value
    raise SettingsError.of(name, f"must be of type {kind.__name__}, not {value!r}")
