"""The web console: server-rendered pages over the gallery, for whoever holds an admin key."""

from fastapi import FastAPI

from stillme.server.console import (
    assets,
    cameras,
    enrolment,
    events,
    keys,
    login,
    notifications,
    overview,
    people,
    records,
    review,
    settings,
    start,
    trial,
)

# `assets` comes last, as it answers for every address that no page has.
_PARTS = (
    *(login, overview, start, cameras, people, enrolment, trial, review),
    *(records, events, notifications, settings, keys, assets),
)


def install(app: FastAPI) -> None:
    for part in _PARTS:
        app.include_router(part.routes.router)
    app.add_api_route("/", assets.to_console, include_in_schema=False)
