"""Cameras and devices, and their settings."""

from dataclasses import dataclass, field
from datetime import datetime
from numbers import Real
from typing import Any, Literal, NamedTuple, get_args

from stillme.errors import SettingsError
from stillme.records.faces import Box
from stillme.records.matches import Threshold

Liveness = Literal["off", "check", "require"]
LEASE_SECONDS = 15.0  # for which a camera or a receiver stays with a server that has fallen silent
MAX_STRANGER_MINUTES = 24 * 60


class Region(NamedTuple):
    """A part of the upright picture, in fractions of its width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def holds(self, box: Box, width: int, height: int) -> bool:
        """Whether the centre of a face lies in it."""
        x, y = (box.left + box.right) / (2 * width), (box.top + box.bottom) / (2 * height)
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(frozen=True)
class SourceRules:
    """The settings of a source that bear on a decision."""

    liveness: Liveness | None = None  # None: the default, which depends on the kind of source
    false_accept_rate: float | None = None  # it counts where it is stricter than the gallery's
    region: Region | None = None
    enabled: bool = True
    stranger_minutes: float = 0.0  # for which a stranger's picture is kept

    def __post_init__(self) -> None:
        if self.liveness not in (None, *get_args(Liveness)):
            raise SettingsError(f"liveness must be off, check or require, not {self.liveness!r}")
        if not isinstance(self.enabled, bool):
            raise SettingsError(f"enabled must be true or false, not {self.enabled!r}")
        self._keep_number("stranger_minutes", 0, MAX_STRANGER_MINUTES)
        if self.false_accept_rate is not None:
            self._keep_number("false_accept_rate", 1e-9, 0.1)
        if self.region is not None:
            object.__setattr__(self, "region", _checked_region(self.region))

    def _keep_number(self, name: str, low: float, high: float) -> None:
        if not _between(value := getattr(self, name), low, high):
            raise SettingsError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
        object.__setattr__(self, name, float(value))


@dataclass(frozen=True)
class CameraState:
    """What the server that watches a camera last said of it."""

    connected: bool
    last_frame: datetime | None = None
    error: str | None = None


@dataclass(frozen=True)
class Source:
    name: str
    id: int | None  # of a stored one
    url: str | None  # only its scheme and host: any other part may be a secret
    liveness: Liveness
    false_accept_rate: float | None
    region: Region | None
    enabled: bool
    stranger_minutes: float
    certificate: str | None = field(repr=False)  # PEM: the camera's own, or its authority's
    stored: bool  # false for one that is known only from a device key or from calls
    device_key: bool
    version: int  # differs after every change
    threshold: Threshold  # in force for `identify`
    verify_threshold: Threshold
    last_seen: datetime | None
    last_sighting: int | None
    watcher: str | None
    state: CameraState | None


def _between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high


def _checked_region(given: Any) -> Region:
    if (
        isinstance(given, list | tuple)
        and len(given) == 4
        and all(_between(v, 0, 1) for v in given)
    ):
        region = Region(*map(float, given))
        if region.left < region.right and region.top < region.bottom:
            return region
    raise SettingsError(
        "region must be left, top, right and bottom as fractions of the picture, "
        f"such as 0.25,0,0.75,1, not {given!r}"
    )
