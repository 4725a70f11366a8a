"""What background work shares: a periodic thread, exponential back-off and failure logging."""

import threading
from collections.abc import Callable
from logging import Logger

from stillme.errors import StillmeError


class Periodic:
    """Calls `step` in a thread of its own, with a pause of `every` seconds. It must not raise."""

    def __init__(
        self, name: str, step: Callable[[], None], every: float, *, pause_first: bool = False
    ) -> None:
        self._step, self._every, self._pause_first = step, every, pause_first
        self._stopping, self._woken = False, threading.Event()
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """End the present pause, or skip the next."""
        self._woken.set()

    def stop(self) -> None:
        """Waits for a step that is running."""
        self._stopping = True
        self.wake()
        self._thread.join()

    def _loop(self) -> None:
        if self._pause_first:
            self._pause()
        while not self._stopping:
            self._step()
            self._pause()

    def _pause(self) -> None:
        self._woken.wait(self._every)
        self._woken.clear()


class Backoff:
    """Pauses between retries, in seconds, that double up to a limit.

    >>> pauses = Backoff(1, 5)
    >>> [pauses.take() for _ in range(5)], pauses.reset(), pauses.take()
    ([1, 2, 4, 5, 5], True, 1)
    """

    def __init__(self, first: float, longest: float) -> None:
        self._first = self._next = first
        self._longest = longest

    def take(self) -> float:
        pause, self._next = self._next, min(2 * self._next, self._longest)
        return pause

    def reset(self) -> bool:
        """After a success. Returns whether there had been a retry."""
        retried, self._next = self._next > self._first, self._first
        return retried


def log_failure(log: Logger, what: str, error: Exception) -> None:
    """Only an unexpected error gets a traceback."""
    log.error("%s: %s", what, error, exc_info=not isinstance(error, StillmeError))


def logging_failures(step: Callable[[], None], log: Logger, what: str) -> Callable[[], None]:
    """`step`, with its errors logged and not raised. Repeats of one error are logged once."""
    last: str | None = None

    def guarded() -> None:
        nonlocal last
        try:
            step()
            last = None
        except Exception as error:
            if last != str(error):
                log_failure(log, what, error)
            last = str(error)

    return guarded
