"""Estimating a camera's rotation, to choose the turns at which its frames are searched."""

from collections import Counter, deque
from collections.abc import Iterable
from math import inf

from stillme.vision.search import TURNS

_REMEMBERED, _SETTLED = 5, 2  # arrivals: faces at a turn where there had been none for a while
_IN_VIEW = 1.5  # seconds since the last face at a turn
# Seconds between tries of an unusual turn: while the mounting is in doubt, once it is settled,
# and when nothing has clearly moved.
_SOON, _SELDOM, _AT_REST = 0.3, 2.0, 60.0


class Mounting:
    def __init__(self) -> None:
        self.usual, self._settled = 0, False
        self._arrivals: deque[int] = deque(maxlen=_REMEMBERED)
        self._tried = dict.fromkeys(TURNS, -_AT_REST)
        self._seen = dict.fromkeys(TURNS, -inf)
        self._owed: set[int] = set()  # not tried since the picture last moved

    def turns(self, offset: float, *, wanted: bool, moved: bool, following: bool) -> list[int]:
        """The turns to search now. One in `_owed` is included even if no search is `wanted`."""
        if moved or following:
            # Always search upright too, or tracking somebody lying down would hide others.
            self._owed |= {0} if following else set(TURNS)
        turns = [
            turn for turn in TURNS if offset - self._tried[turn] >= self._wait(turn, offset, wanted)
        ]
        self._owed -= set(turns)
        self._tried |= dict.fromkeys(turns, offset)
        return turns

    def saw(self, turns: Iterable[int], offset: float) -> None:
        for turn in set(turns):
            if offset - self._seen[turn] > _IN_VIEW:
                self._arrivals.appendleft(turn)
                ((self.usual, count),) = Counter(self._arrivals).most_common(1)
                self._settled = count >= _SETTLED
            self._seen[turn] = offset

    def _wait(self, turn: int, offset: float, wanted: bool) -> float:
        if wanted and (turn == self.usual or offset - self._seen[turn] <= _IN_VIEW):
            return 0
        if turn in self._owed:
            return _SELDOM if turn and self._settled else _SOON
        return _AT_REST if wanted and offset - max(self._seen.values()) > _IN_VIEW else inf
