"""The routes under /v1, with health checks and metrics."""

from typing import Any

from fastapi import FastAPI

from stillme.server.api import (
    custody,
    events,
    keys,
    learning,
    monitoring,
    people,
    receivers,
    recognition,
    settings,
    sources,
)
from stillme.server.api.parameters import SlashesInNames
from stillme.server.api.shapes import ErrorBody

_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "Refused; `code` says why."},
    "503": {"model": ErrorBody, "description": "Overloaded, or without a database: retry."},
}
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "x-api-key"},
}


def install(app: FastAPI) -> None:
    routers = [
        *(recognition.deciding, recognition.vouching, recognition.measuring),
        *(people.naming, people.enrolling, people.inspecting, learning.router, settings.router),
        *(events.reading, events.auditing, sources.router, receivers.router),
        *(keys.router, custody.router, monitoring.public, monitoring.private),
    ]
    for router in routers:
        app.include_router(router, responses=_FAILURES)
    app.add_middleware(SlashesInNames)
    describe = app.openapi

    def with_security() -> dict[str, Any]:
        schema = describe()
        schema["components"]["securitySchemes"] = _SCHEMES
        schema["security"] = [{scheme: []} for scheme in _SCHEMES]
        return schema

    app.openapi = with_security  # type: ignore[method-assign]
