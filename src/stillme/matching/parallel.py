"""Sharing a few long calls that release the GIL between the caller and idle helper threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

MOST_THREADS = 4  # more gain little, as a search is limited by memory bandwidth
_helpers = ThreadPoolExecutor(MOST_THREADS - 1, "stillme-search")


def shared_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """The caller works too, and never waits for a helper that has not started."""
    remaining, helpers = iter(list(enumerate(items))), []

    def work() -> dict[int, Result]:
        return {place: function(item) for place, item in remaining}

    with suppress(RuntimeError):  # an executor takes no work once the main thread has ended
        for _ in range(min(threads, MOST_THREADS, len(items)) - 1):
            helpers.append(_helpers.submit(work))
    results = work()
    for helper in helpers:
        if not helper.cancel():
            results |= helper.result()
    return [results[place] for place in range(len(items))]
