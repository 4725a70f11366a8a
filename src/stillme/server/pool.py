"""The threads that read photos, behind a queue that stays short."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from stillme.server.failures import overloaded


class Pool:
    """Use it from the event loop only, which is what keeps its count right without a lock."""

    def __init__(self, workers: int, queue: int) -> None:
        self.workers, self.jobs = workers, 0
        self._capacity = workers + queue
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="stillme-inference")

    def require_room(self) -> None:
        if self.jobs >= self._capacity:
            raise overloaded()

    async def run[**P, T](self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` on a worker, or refuse at once with 503 if the queue is full."""
        self.require_room()
        self.jobs += 1
        try:
            loop = asyncio.get_running_loop()
            job = partial(copy_context().run, work, *args, **kwargs)  # it holds the acting key
            return await loop.run_in_executor(self._threads, job)
        finally:
            self.jobs -= 1

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
