"""The JSON of answers, where it differs from the library's records."""

from datetime import datetime
from math import isfinite
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from stillme.errors import ObjectionKind
from stillme.records import Box, Concern, Origin
from stillme.records.matches import Refusal

Vector = Annotated[list[float], Field(fail_fast=True)]  # not an error for each bad value
Level = Annotated[
    float | None,
    AfterValidator(lambda value: value if value is not None and isfinite(value) else None),
    Field(description="Null while it is infinite, for want of evidence."),
]


class Answer(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Asked(BaseModel):
    """A misspelt field is refused, never passed over."""

    model_config = ConfigDict(extra="forbid")


class Objection(Answer):
    sample: int = Field(description="From 1.")
    kind: ObjectionKind
    reason: str


class Error(Answer):
    code: str
    message: str
    objections: list[Objection] = Field([], description="To an enrolment; each can be waived.")


class ErrorBody(Answer):
    error: Error


class Page[T](Answer):
    items: list[T]
    next: int | None = Field(description="The `offset` of the next page, if there is one.")


class Candidate(Answer):
    person: str
    score: float


class Match(Answer):
    accepted: bool
    person: str | None
    score: float
    threshold: Level
    box: Box | None
    sighting: int | None
    reason: str
    candidates: list[Candidate]
    live: bool | None
    refusal: Refusal | None


class DeviceMatch(Answer):
    """All that a device key is told."""

    accepted: bool
    person: str | None
    score: float | None = Field(description="To one decimal, and only when accepted.")
    box: Box | None
    reason: str
    receipt: str | None = Field(description="For `/v1/vouch`, if the key may vouch.")


class Matches(Answer):
    matches: list[Match] | list[DeviceMatch]


class Face(Answer):
    box: Box | None
    landmarks: list[list[float]] | None
    confidence: float
    quality: float
    flaw: str | None
    vector: list[float]


class Scores(Answer):
    names: list[str]
    scores: list[list[float]] = Field(description="Samples × names.")


class Template(Answer):
    id: int
    person: str
    origin: Origin
    learned: bool
    in_use: bool
    quality: float
    at: datetime
    source: str | None
    sighting: int | None
    reason: str
    has_crop: bool
    leans_on: int | None


class TemplateWithVector(Template):
    vector: list[float]


class Sighting(Answer):
    id: int
    at: datetime
    source: str | None
    claimed: str | None
    nearest: str | None
    accepted: bool
    score: float
    threshold: Level
    quality: float
    has_crop: bool
    held_for: str | None
    held_reason: str | None
    confirmed_as: str | None
    rejected: bool
    live: bool | None
    refusal: Refusal | None


class Event(Answer):
    id: int
    at: datetime
    kind: str
    person: str | None
    claimed: str | None
    accepted: bool
    score: float
    threshold: Level
    source: str | None
    sighting: int | None
    reason: str
    live: bool | None
    refusal: Refusal | None
    about: str | None = Field(description="Who was claimed or recognised, accepted or not.")
    announced: bool
    rejected: bool = Field(description="An operator has since said that it was not that person.")


class Events(Answer):
    items: list[Event]
    next: int = Field(description="The `after` of the next call.")


class Threshold(Answer):
    value: Level
    evidence: str
    extrapolated: bool


class Status(Answer):
    encrypted: bool
    people: int
    templates: int
    learned: int
    sightings: int
    pending: int
    held: int
    last_update: datetime | None
    verify: Threshold
    identify: Threshold
    sources: dict[str, Threshold]
    concerns: list[Concern]
