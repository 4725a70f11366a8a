"""People and the faces that a gallery holds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from stillme.records.faces import Floats
from stillme.records.matches import Refusal

Origin = Literal["enrolled", "confirmed", "learned"]


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    details: dict[str, Any]
    created_at: datetime
    enrolled: int  # faces
    templates: int
    learned: int  # of the templates
    last_seen: datetime | None
    announced: bool = True
    suspended: bool = False
    ends_at: datetime | None = None  # from when they are refused
    erase_at: datetime | None = None  # when they will be forgotten; until then they are refused


@dataclass(frozen=True, eq=False)
class Template:
    """One of a person's faces. `in_use` is false for one in reserve."""

    id: int
    person: str
    vector: Floats = field(repr=False)  # normalised
    origin: Origin
    in_use: bool
    quality: float
    at: datetime
    source: str | None
    sighting: int | None
    reason: str
    has_crop: bool
    leans_on: int | None = None  # the confirmed face without which it would not have been learned

    @property
    def learned(self) -> bool:
        return self.origin != "enrolled"


@dataclass(frozen=True)
class Sighting:
    id: int
    at: datetime
    source: str | None
    claimed: str | None
    nearest: str | None
    accepted: bool
    score: float
    threshold: float
    quality: float
    has_crop: bool
    held_for: str | None = None  # the person whom it may show, while it waits for review
    held_reason: str | None = None
    confirmed_as: str | None = None  # rulings made later, which never change `accepted`
    rejected: bool = False
    live: bool | None = None
    refusal: Refusal | None = None


@dataclass(frozen=True)
class Forgetting:
    """What `forget` would erase."""

    faces: int
    sightings: int
    doubles: tuple[str, ...] = ()  # members who seem to be the same person; all of theirs stays
    losing_faces: tuple[str, ...] = ()  # members who hold a face that shows the forgotten person


@dataclass(frozen=True)
class Enrolment:
    """What enrolling did for one name."""

    person: str
    faces: tuple[int, ...] = ()  # an id for each sample, whether new or already held
    added: int = 0
    created: bool = False
    error: str | None = None  # set by `enroll_many`, which goes on after a refusal
    resembles: str | None = None  # set by `enroll`: a member whom this new person seems to be


@dataclass(frozen=True)
class Attendance:
    """A person's accepted visits on one day."""

    person: str
    person_id: int
    visits: int
    first: datetime | None
    last: datetime | None
    created_at: datetime  # of the person, who may have been added after that day
