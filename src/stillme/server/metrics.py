"""Prometheus metrics. Every label comes from a short fixed list: none is a name or a path."""

import time
from collections.abc import Iterable
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillme.records import Match

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"stillme_{name}", meaning, labels, registry=registry)

        def seconds(name: str, meaning: str, *labels: str) -> Histogram:
            full = f"stillme_{name}_seconds"
            return Histogram(full, meaning, labels, registry=registry, buckets=_SECONDS)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"stillme_{name}", meaning, registry=registry)

        self.requests = counter("requests", "Requests answered.", "method", "route", "status")
        self.request_seconds = seconds("request", "Time to answer.", "route")
        self.decisions = counter("decisions", "Faces decided.", "kind", "outcome")
        self.updates = counter("updates", "Background updates.", "outcome")
        self.update_seconds = seconds("update", "Time that a background update took.")
        self.changes = counter("update_changes", "What background updates did.", "change")
        self.people = gauge("people", "People in the gallery.")
        self.pending = gauge("pending_sightings", "Sightings that no update has seen.")
        self.jobs = gauge("inference_jobs", "Requests that hold or await a worker.")

    def count_decisions(self, kind: str, matches: Iterable[Match]) -> None:
        for match in matches:
            self.decisions.labels(kind, "accepted" if match else "refused").inc()


class Measured:
    """Middleware."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            self._metrics.requests.labels(method, route, status).inc()
            self._metrics.request_seconds.labels(route).observe(time.perf_counter() - started)
