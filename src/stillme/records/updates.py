"""What a gallery reports of its own changes and condition."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from stillme.records.matches import Threshold
from stillme.records.settings import Settings


@dataclass(frozen=True)
class Change:
    person: str
    reason: str
    sighting: int | None = None
    template: int | None = None


@dataclass(frozen=True)
class Update:
    """One run of the policy, or one `confirm`, `reject` or `reset`."""

    id: int | None  # None when nothing was recorded: a dry run, or no change
    at: datetime
    kind: str  # "update", "confirm", "reject" or "reset"
    sightings: int = 0  # new since the update before
    learned: tuple[Change, ...] = ()
    dropped: tuple[Change, ...] = ()
    held: tuple[Change, ...] = ()
    undone: bool = False
    reserved: tuple[Change, ...] = ()  # learned into the reserve, not as templates
    notes: tuple[str, ...] = ()  # changes of calibration, such as a source's threshold


@dataclass(frozen=True)
class Concern:
    person: str
    kind: str  # "drifting", "often missed" or "easily confused"
    detail: str


@dataclass(frozen=True)
class DailyBenefit:
    day: date  # in the machine's time zone
    sightings: int
    accepted: int
    accepted_without_learning: int
    members: int  # sightings that seem to show a member
    missed: int  # of those
    missed_without_learning: int


@dataclass(frozen=True)
class Benefit:
    """Sightings accepted, and those that the faces enrolled at the time would have accepted."""

    sightings: int
    accepted: int
    accepted_without_learning: int
    members: int = 0
    missed: int = 0
    missed_without_learning: int = 0
    days: tuple[DailyBenefit, ...] = ()  # oldest first


@dataclass(frozen=True)
class Status:
    settings: Settings
    encrypted: bool
    people: int
    templates: int
    learned: int
    sightings: int
    pending: int  # sightings that no update has seen
    held: int
    last_update: datetime | None
    verify: Threshold
    identify: Threshold
    sources: dict[str, Threshold]  # each source's threshold for `verify`
    concerns: tuple[Concern, ...]


@dataclass(frozen=True)
class Reembedding:
    model: str
    faces: int  # moved to the model
    lost: int  # faces that had no crop
    sightings: int  # erased
    comparison: Comparison | None = None
    backup: str | None = None  # the file that holds the gallery as it was


@dataclass(frozen=True)
class Comparison:
    """How the present model and another name stored faces, each from the same enrolled ones."""

    faces: int  # that were tried; 0 if nobody has a second picture
    named_before: int
    named_after: int
    misnamed_before: int
    misnamed_after: int
    clear_loss: bool

    def __str__(self) -> str:
        if not self.faces:
            return "nobody has a second stored picture, so the models could not be compared"
        return (
            f"of {self.faces:,} stored faces, the new model names {self.named_after:,} rightly and "
            f"{self.misnamed_after:,} wrongly; the present one, {self.named_before:,} and "
            f"{self.misnamed_before:,}"
        )


DamagedPart = Literal[
    "database", "face", "crop", "sighting", "array", "profile", "source", "receiver"
]


@dataclass(frozen=True)
class Damage:
    part: DamagedPart
    id: int | str | None
    owner: str | None  # the person, source or receiver
    detail: str


@dataclass(frozen=True)
class Restoration:
    taken_at: datetime | None  # unknown for a backup of format 0001
    people: int
    forgotten: int  # people in the backup who had been erased since, and stay so
    revoked: int  # keys, likewise
    lost: tuple[str, ...]  # people who were enrolled after it was taken
