"""Motion detection, so that an unchanged, empty scene is not searched again.

Pictures are compared as grids of mean grey levels. A cell that changes all the time, as with
noise, leaves or a printed clock, has to change by more than it usually does.
"""

from collections import deque
from enum import Enum, auto
from math import inf

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillme.jobs.video.frames import Grey

_SAMPLES = 4  # along a cell's side
_LEAST_CHANGE = 6  # grey levels
_REMEMBERED, _RESTLESS = 7, 5  # seconds; a cell is restless if it changed in 5 of the last 7
_SPECK = 12  # cells; a person changes more, a digit of a clock fewer
_STRAY = 3  # cells that pass their tolerance by chance; the smallest face changes more
_HIDING = 48  # a tolerance, in grey levels, under which a person could pass
# A change within the tolerance is searched too, after a pause in seconds. The pause is shorter
# when more of the cells have a tolerance that could hide a person.
_HIDING_SHARES, _PAUSES = (0.01, 0.05, 0.2), (5.0, 2.0, 0.2)


class Change(Enum):
    NONE = auto()  # or too slight to search for yet
    SLIGHT = auto()
    CLEAR = auto()


class MotionGate:
    def __init__(self) -> None:
        # Two, since a flashing lamp makes a scene alternate between two pictures.
        self._empty: deque[NDArray[np.int16]] = deque(maxlen=2)
        self._peaks: deque[NDArray[np.int16]] = deque(maxlen=_REMEMBERED)
        self._tolerance: NDArray[np.int16] | int = _LEAST_CHANGE
        self._pause, self._opened, self._second = _PAUSES[0], -inf, -inf

    def reset(self) -> None:
        """Discard the background model, as when somebody is in view."""
        self._empty.clear()
        self._peaks.clear()
        self._tolerance, self._pause = _LEAST_CHANGE, _PAUSES[0]

    def change(self, luma: Grey, offset: float) -> Change:
        """A picture that has changed is to be searched, and counts as empty until `reset`."""
        cells = _cells(luma)
        moved = cells.size
        if self._empty and self._empty[0].shape != cells.shape:
            self.reset()
        if self._empty:
            change = abs(cells - self._empty[-1])
            if moved := self._exceeding(change):
                change = min(change, abs(cells - self._empty[0]), key=np.ndarray.sum)
                moved = self._exceeding(change)
            self._learn(change, offset)
            if not moved and (offset < self._opened + self._pause or change.max() <= _LEAST_CHANGE):
                return Change.NONE
        self._empty.append(cells)
        self._opened = offset
        return Change.CLEAR if moved > _SPECK else Change.SLIGHT

    def _exceeding(self, change: NDArray[np.int16]) -> int:
        """How many cells changed by more than they usually do, unless a few only just did."""
        count = int(np.count_nonzero(change > self._tolerance))
        return 0 if 0 < count <= _STRAY and (change <= 2 * self._tolerance).all() else count

    def _learn(self, change: NDArray[np.int16], offset: float) -> None:
        if self._peaks and offset < self._second + 1:
            np.maximum(self._peaks[-1], change, out=self._peaks[-1])
            return
        if len(self._peaks) >= _RESTLESS:
            peaks = np.sort(self._peaks, axis=0)
            restless = _spread(peaks[-_RESTLESS]) > _LEAST_CHANGE // 2
            usual = _spread(peaks[-2]) * restless  # not the greatest, which may be a passer-by
            self._tolerance = usual * 3 // 2 + _LEAST_CHANGE
            hiding = np.count_nonzero(self._tolerance > _HIDING) / usual.size
            self._pause = float(np.interp(hiding, _HIDING_SHARES, _PAUSES))
        self._peaks.append(change.copy())
        self._second = offset


def _cells(luma: Grey) -> NDArray[np.int16]:
    """Cells of 8 to 24 pixels, which is about the smallest face that a search finds."""
    step = min(max(min(luma.shape) // 180, 2), 6)
    return np.asarray(Image.fromarray(luma[::step, ::step].copy()).reduce(_SAMPLES), np.int16)


def _spread(values: NDArray[np.int16]) -> NDArray[np.int16]:
    """The greatest of each cell and its eight neighbours."""
    for view in (values, values.T):
        view[1:] = np.maximum(view[1:], view[:-1])
        view[:-1] = np.maximum(view[:-1], view[1:])
    return values
