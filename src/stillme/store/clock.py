"""The gallery's own time, by which things expire. It is the machine's, unless that jumps.

It never runs backwards, and it follows a leap forwards only once the leap has lasted.
"""

from typing import NamedTuple

DAY = 86_400
LEAP = 180 * DAY  # a shorter one cannot be told from a gallery that was left closed
_PROVEN_AFTER = DAY


class Clock(NamedTuple):
    now: float  # 0 if it was never read
    offset: float  # from the machine's time
    leapt_at: float | None  # the machine's time when a leap that is still doubted was first seen

    def at(self, wall: float) -> Clock:
        """The next reading, given the machine's time."""
        ahead, leapt_at = wall - self.now, self.leapt_at
        steady = 0 <= wall + self.offset - self.now <= LEAP
        proven = leapt_at is not None and wall - leapt_at >= _PROVEN_AFTER
        if not self.now or 0 <= ahead <= LEAP or (ahead > 0 and proven):
            return Clock(wall, 0.0, None)
        if ahead < 0:
            leapt_at = None
        elif leapt_at is None or not steady:
            leapt_at = wall
        if steady:
            return Clock(wall + self.offset, self.offset, leapt_at)
        return Clock(self.now, -ahead, leapt_at)

    def worth_saving(self, stored: Clock) -> bool:
        """Only writers save the clock, so a gallery that is only read must now and then."""
        jumped = self.leapt_at != stored.leapt_at or abs(self.offset - stored.offset) > 1
        return jumped or self.now - stored.now > DAY
