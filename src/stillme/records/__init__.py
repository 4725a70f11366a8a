"""The frozen values that pass between the packages and out to callers."""

from stillme.records.audit import AuditEntry
from stillme.records.faces import Box, Conditions, Face, Floats, ImpostorTable, Integers, Mask
from stillme.records.matches import Candidate, Event, Match, Refusal, Threshold
from stillme.records.people import (
    Attendance,
    Enrolment,
    Forgetting,
    Origin,
    Person,
    Sighting,
    Template,
)
from stillme.records.receivers import Receiver, ReceiverSecrets
from stillme.records.settings import Losses, Settings
from stillme.records.sources import (
    LEASE_SECONDS,
    CameraState,
    Liveness,
    Region,
    Source,
    SourceRules,
)
from stillme.records.updates import (
    Benefit,
    Change,
    Comparison,
    Concern,
    DailyBenefit,
    Damage,
    Reembedding,
    Restoration,
    Status,
    Update,
)
from stillme.records.visits import Visit

__all__ = [
    "LEASE_SECONDS",
    "Attendance",
    "AuditEntry",
    "Benefit",
    "Box",
    "CameraState",
    "Candidate",
    "Change",
    "Comparison",
    "Concern",
    "Conditions",
    "DailyBenefit",
    "Damage",
    "Enrolment",
    "Event",
    "Face",
    "Floats",
    "Forgetting",
    "ImpostorTable",
    "Integers",
    "Liveness",
    "Losses",
    "Mask",
    "Match",
    "Origin",
    "Person",
    "Receiver",
    "ReceiverSecrets",
    "Reembedding",
    "Refusal",
    "Region",
    "Restoration",
    "Settings",
    "Sighting",
    "Source",
    "SourceRules",
    "Status",
    "Template",
    "Threshold",
    "Update",
    "Visit",
]
