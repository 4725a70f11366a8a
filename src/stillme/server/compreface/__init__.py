"""CompreFace's recognition API, so that its clients work by changing a URL and a key."""

from fastapi import FastAPI

from stillme.server.compreface import collection, recognition
from stillme.server.compreface.dialect import ErrorBody


def install(app: FastAPI) -> None:
    refused = {"model": ErrorBody, "description": "Refused, with CompreFace's `code`."}
    for router in (recognition.router, collection.router):
        app.include_router(router, responses={"4XX": refused, "503": refused})
