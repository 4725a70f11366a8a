"""What a server does in the background."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

from stillme.background import log_failure
from stillme.gallery import Gallery
from stillme.jobs.updating import Updater
from stillme.records import Update
from stillme.server.failures import log
from stillme.server.metrics import Metrics


class Worker(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


@contextmanager
def running(workers: Iterable[Worker]) -> Iterator[None]:
    """They stop in the reverse order."""
    with ExitStack() as stack:
        for worker in workers:
            worker.start()
            stack.callback(worker.stop)
        yield


def measured_updater(gallery: Gallery, every: float, metrics: Metrics) -> Updater:
    def done(update: Update, seconds: float) -> None:
        metrics.updates.labels("done").inc()
        metrics.update_seconds.observe(seconds)
        counts = {change: len(getattr(update, change)) for change in ("learned", "dropped", "held")}
        for change, count in counts.items():
            metrics.changes.labels(change).inc(count)
        summary = ", ".join(f"{count} {change}" for change, count in counts.items())
        log.info("update %s: %d sightings, %s", update.id, update.sightings, summary)

    def failed(error: Exception) -> None:
        metrics.updates.labels("failed").inc()
        log_failure(log, "background work failed", error)

    return Updater(gallery, every, on_update=done, on_failure=failed)
