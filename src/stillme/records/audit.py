"""The record of who did what."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: datetime
    actor: str  # a key's name, or a local user's
    by_key: bool
    action: str
    subject: str | None  # a person, by their present name; or a source, receiver, key or file
    before: dict[str, Any]
    after: dict[str, Any]
