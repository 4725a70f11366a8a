"""An ordered, bounded `map` over this machine's cores or a Dask cluster's."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from stillme.errors import StillmeError
from stillme.vision.cpu import cores

_AHEAD = 3  # tasks a core, so that none waits while the caller stores results
_CONNECT_WITHIN, _WORKER_WITHIN, _LOOK_EVERY = 10, 120, 2  # seconds


class ClusterError(StillmeError):
    """A Dask cluster cannot be reached, or cannot finish the work."""


class Workers:
    """Threads here, as decoding and inference release the GIL; or the cluster at an address."""

    def __init__(self, cluster: str | None = None) -> None:
        self.cluster = cluster
        self._pool = _Threads() if cluster is None else _Dask(cluster)

    def map[Task, Result](
        self, work: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        running: deque[Any] = deque()
        for task in tasks:
            running.append(self._pool.submit(work, task))
            while len(running) > _AHEAD * self._pool.cores:
                yield self._pool.result(running.popleft())
        while running:
            yield self._pool.result(running.popleft())

    def close(self) -> None:
        self._pool.close()


class _Threads:
    def __init__(self) -> None:
        self.cores = cores()
        self._executor = ThreadPoolExecutor(self.cores, "stillme")

    def submit(self, work: Callable[[Any], Any], task: Any) -> Any:
        return self._executor.submit(work, task)

    def result(self, future: Any) -> Any:
        return future.result()

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class _Dask:
    """A task carries its own input, so the scheduler can run it again when a worker is lost."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ClusterError("a cluster needs stillme's `cluster` extra") from None
        self._dask: Any = distributed
        self._address = address
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_WITHIN, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self.cores, self._counted = 1, 0.0

    def submit(self, work: Callable[[Any], Any], task: Any) -> Any:
        try:
            self._count_cores()
            # Bound, so that Dask does not search the task for futures or hash its photos.
            return self._client.submit(lambda: work(task), pure=False)
        except (OSError, RuntimeError) as error:
            raise self._lost(error) from None

    def result(self, future: Any) -> Any:
        deadline = time.monotonic() + _WORKER_WITHIN
        try:
            while time.monotonic() < deadline:
                try:
                    return future.result(timeout=_LOOK_EVERY)
                except TimeoutError:
                    if self._count_cores():
                        deadline = time.monotonic() + _WORKER_WITHIN
        except (OSError, ImportError, CancelledError, self._dask.KilledWorker) as error:
            raise self._lost(error) from None
        raise self._lost(f"it has had no worker for {_WORKER_WITHIN} seconds")

    def _count_cores(self) -> int:
        """Workers come and go."""
        if time.monotonic() >= self._counted + _LOOK_EVERY:
            self.cores, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return self.cores

    def _lost(self, cause: object) -> ClusterError:
        return ClusterError(f"the cluster at {self._address} cannot finish the work: {cause}")

    def close(self) -> None:
        self._client.close()
