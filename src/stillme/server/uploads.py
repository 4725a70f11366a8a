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
# Parsed, JSON can take a hundred times its size, so its parts are counted as they arrive.
MAX_VALUES = 1_000_000
MAX_STRUCTURES = 20_000  # lists, objects and fields
_BYTES_A_VALUE = 40  # of a parsed number
MAX_FIELDS = 65_536  # bytes of a form without photos
_MAX_UNTIL_ALLOWED = 65_536  # all that is ever read from somebody without a key
_MAX_HELD = 500_000_000  # by all requests together
_PATIENCE = 30  # seconds of silence in the middle of a body
_LIMIT, _IS_JSON = "stillme.body_limit", "stillme.body_is_json"


def allow_body(request: Request, limit: int, *, as_json: bool = False) -> None:
    """Raise this request's limit, once it is known who sent it."""
    request.scope[_LIMIT], request.scope[_IS_JSON] = limit, as_json


@dataclass
class _Tally:
    """What has arrived of one body."""

    size: int = 0
    values: int = 0
    structures: int = 0

    @property
    def memory(self) -> int:
        return self.size + self.values * _BYTES_A_VALUE

    def add(self, chunk: bytes, is_json: bool) -> None:
        self.size += len(chunk)
        if is_json:
            self.values += chunk.count(b",")
            self.structures += sum(map(chunk.count, b"[{:"))

    def require_within(self, limit: int, declared: int) -> None:
        for count, most, unit in (
            (max(self.size, declared), limit, "bytes"),
            (self.values, MAX_VALUES, "values"),
            (self.structures, MAX_STRUCTURES, "lists, objects and fields"),
        ):
            if count > most:
                raise Refusal(413, "over_limit", f"the body is over the limit of {most:,} {unit}")


class BodyLimits:
    """Middleware. A body is refused by its declared length, or as soon as it runs over."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        read, finished = _Tally(), False

        async def limited() -> Message:
            nonlocal finished
            if finished:  # only a wait for the client to leave
                return await receive()
            read.require_within(limit := scope.get(_LIMIT, _MAX_UNTIL_ALLOWED), declared)
            try:
                async with asyncio.timeout(_PATIENCE):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, "timeout", "the body stopped arriving") from None
            before, finished = read.memory, not message.get("more_body")
            read.add(message.get("body", b""), scope.get(_IS_JSON, False))
            self._held += read.memory - before
            read.require_within(limit, declared)
            if self._held > _MAX_HELD and read.size > _MAX_UNTIL_ALLOWED:
                raise overloaded()
            return message

        try:
            await self._app(scope, limited, send)
        finally:
            self._held -= read.memory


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
    try:
        if media_type(request) == "multipart/form-data":
            allow_body(request, limit)
            parser = _InMemoryParser(request.headers, request.stream(), max_files=MAX_FILES)
            parts = await parser.parse()
        else:
            allow_body(request, MAX_FIELDS)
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
