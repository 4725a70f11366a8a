"""NumPy's products on one thread, for as long as a gallery is at work.

A gallery's products are many and small. When another core is busy, as it is while photos are read,
BLAS's threads wait for each other, and a product that takes 0.2 ms takes 8.
"""

import sys
import threading
from collections.abc import Iterable
from contextlib import ContextDecorator
from functools import cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


@cache
def _libraries(_with_scipy: bool) -> list[Any]:
    """SciPy brings a BLAS of its own, and is imported only when it is needed."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(limits: Iterable[tuple[Any, int]]) -> None:
    for library, threads in limits:
        library.set_num_threads(threads)
    # Until then, threadpoolctl would ignore the limits that any other thread sets.
    OpenBLASController.clear_controlling_thread()


class _OneThread(ContextDecorator):
    """The limit is the whole process's, so the last thread to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                libraries = _libraries("scipy.linalg" in sys.modules)
                self._before = [(each, each.get_num_threads()) for each in libraries]
                _set_threads((each, 1) for each in libraries)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                _set_threads(self._before)


one_thread = _OneThread()
