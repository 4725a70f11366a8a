"""A key to the server, and its budget of failures.

A failure is one stranger's chance at the full false accept rate. A key may owe ten, and is
forgiven `failures_per_hour`. As its debt grows its rate is tightened, so that each further try is
worth less and costs less, and members still get in.
"""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Scope = Literal["admin", "enrol", "read", "device"]
LOGIN_SECONDS = 12 * 3600
FAILURES_PER_HOUR = 120
FAILURES_AT_ONCE = 10
LEAST_COST = 0.01  # of any refused face, so that a flood runs the budget out
_TIGHTENS_AT = 5  # failures left


def share_of_rate(debt: float) -> float:
    """It falls with the square of what is left, and so slowly with the number of failures.

    >>> [round(share_of_rate(debt), 2) for debt in (0, 5, 7.5, 9.9)]
    [1.0, 1.0, 0.25, 0.01]
    """
    left = max(FAILURES_AT_ONCE - debt, 0)
    return min(max((left / _TIGHTENS_AT) ** 2, LEAST_COST), 1.0)


@dataclass(frozen=True)
class Key:
    """What a key may do. Its name is also the source of the sightings that a device sends."""

    name: str
    scope: Scope
    may_vouch: bool = False
    failures_per_hour: int = FAILURES_PER_HOUR
    created_at: datetime | None = None  # None for STILLME_API_KEY, which is not stored
    salt: str = field(default="", repr=False)
    digest: str = field(default="", repr=False)
    forgiven_at: float = field(default=0.0, repr=False)
    last_used_at: datetime | None = field(default=None, compare=False)  # to some minutes

    @property
    def debt(self) -> float:
        """Failures that are not yet forgiven."""
        return max(0.0, self.forgiven_at - time.time()) * self.failures_per_hour / 3600

    @property
    def share_of_rate(self) -> float:
        return share_of_rate(self.debt)

    @property
    def wait(self) -> float:
        """Seconds until a device that sent a flood of failures may try again."""
        return max(0.0, self.debt + LEAST_COST - FAILURES_AT_ONCE) * 3600 / self.failures_per_hour
