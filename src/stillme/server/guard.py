"""Routes that check the key, and its scope, before they read a byte of the body."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute

from stillme.gallery import Gallery, acting_as
from stillme.records.keys import Key, Scope
from stillme.server.failures import Refusal
from stillme.server.service import service_of
from stillme.server.uploads import MAX_JSON, allow_body

_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


def guarded(*scopes: Scope, **options: Any) -> APIRouter:
    """A router whose every route needs a key of one of these scopes."""

    class GuardedRoute(APIRoute):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs["openapi_extra"] = {**(kwargs.get("openapi_extra") or {}), "x-scopes": scopes}
            super().__init__(*args, **kwargs)

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def checked(request: Request) -> Response:
                key = request.state.key = await _authenticate(request)
                if key.scope not in scopes:
                    needed = " or ".join(scopes)
                    raise forbidden(f"this needs a key of scope {needed}, not {key.scope}")
                allow_body(request, MAX_JSON, as_json=True)
                with acting_as(key.name):
                    response = await handle(request)
                response.raw_headers += _PRIVATE
                return response

            return checked

    return APIRouter(route_class=GuardedRoute, **options)


def key_of(request: Request) -> Key:
    return cast("Key", request.state.key)


def forbidden(message: str) -> Refusal:
    return Refusal(403, "forbidden", message)


def bad_key() -> Refusal:
    return Refusal(401, "bad_key", "the key is wrong, or has been revoked")


async def _authenticate(request: Request) -> Key:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    secret = request.headers.get("x-api-key") or (token if scheme.lower() == "bearer" else "")
    if not secret:
        message = "send a key as `Authorization: Bearer KEY` or as `x-api-key: KEY`"
        raise Refusal(401, "missing_key", message)
    keyring = service_of(request).keyring
    # On the loop's own threads: the routes' threads may all be waiting for a turn to write.
    key = keyring.check_from_memory(secret) or await asyncio.to_thread(keyring.check, secret)
    if key is None:
        raise bad_key()
    return key


async def _gallery(request: Request) -> Gallery:
    return service_of(request).gallery


TheGallery = Annotated[Gallery, Depends(_gallery)]
