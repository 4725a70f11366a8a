"""Reading bodies: within limits, and in memory, so that no photo reaches a temporary file."""

import asyncio
from dataclasses import dataclass, field
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillme.errors import InputError
from stillme.server.failures import Refusal, overloaded
from stillme.vision import MAX_BYTES

MAX_UPLOAD = MAX_BYTES  # a request with photos
MAX_JSON = 16_000_000
MAX_FILES = 500
_MAX_UNTIL_ALLOWED = 65_536  # all that is ever read from somebody without a key
_MAX_HELD = 500_000_000  # by all requests together
_PATIENCE = 30  # seconds of silence in the middle of a body
_LIMIT = "stillme.body_limit"


def allow_body(request: Request, limit: int) -> None:
    """Raise this request's limit, once it is known who sent it."""
    request.scope[_LIMIT] = limit


class BodyLimits:
    """Middleware. A body is refused by its declared length, or as soon as it runs over."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared, read, finished = int(Headers(scope=scope).get("content-length", 0)), 0, False

        def require_within_limit() -> None:
            if max(declared, read) > (limit := scope.get(_LIMIT, _MAX_UNTIL_ALLOWED)):
                raise Refusal(413, "over_limit", f"the body is over the limit of {limit:,} bytes")

        async def limited() -> Message:
            nonlocal read, finished
            if finished:  # only a wait for the client to leave
                return await receive()
            require_within_limit()
            try:
                async with asyncio.timeout(_PATIENCE):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, "timeout", "the body stopped arriving") from None
            size, finished = len(message.get("body", b"")), not message.get("more_body")
            read, self._held = read + size, self._held + size
            require_within_limit()
            if self._held > _MAX_HELD and read > _MAX_UNTIL_ALLOWED:
                raise overloaded()
            return message

        try:
            await self._app(scope, limited, send)
        finally:
            self._held -= read


class File(NamedTuple):
    part: str  # the form field
    filename: str
    content: bytes


@dataclass(frozen=True)
class Form:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)


class _InMemoryParser(MultiPartParser):
    spool_max_size = MAX_UPLOAD + 1


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_form(request: Request, limit: int = MAX_UPLOAD) -> Form:
    """A multipart or URL-encoded form. Call it once, and only after authenticating."""
    allow_body(request, limit)
    try:
        if media_type(request) == "multipart/form-data":
            parser = _InMemoryParser(request.headers, request.stream(), max_files=MAX_FILES)
            parts = await parser.parse()
        else:
            parts = await request.form()
    except (MultiPartException, ValueError) as error:
        raise InputError(f"the form cannot be read: {error}") from None
    form = Form()
    for name, value in parts.multi_items():
        if isinstance(value, str):
            form.fields[name] = value
        else:
            form.files.append(File(name, value.filename or "", value.file.read()))
            value.file.close()
    return form
