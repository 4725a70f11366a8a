"""What every console route goes through: the login, the CSRF check, errors and headers."""

import hmac
import secrets
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from stillme.errors import StillmeError
from stillme.gallery import acting_as
from stillme.server.console.repeats import once
from stillme.server.console.request import LOGIN_COOKIE, PREFIX, PageRequest
from stillme.server.failures import Refusal
from stillme.server.uploads import MAX_FIELDS, MAX_UPLOAD, read_form

Handler = Callable[[PageRequest], Response]

VISITOR_COOKIE = "stillme_visitor"  # what the login form is tied to
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Routes:
    """Decorators for handlers, which are plain functions and run off the event loop."""

    def __init__(self) -> None:
        self.router = APIRouter(prefix=PREFIX, include_in_schema=False)

    def page(self, path: str, *, public: bool = False) -> Callable[[Handler], Handler]:
        return self._adder("GET", path, None, public, photos=False)

    def action(
        self, path: str, errors_on: Handler | None, *, public: bool = False, photos: bool = False
    ) -> Callable[[Handler], Handler]:
        """If it fails, the page `errors_on` is shown again with the error and what was typed."""
        return self._adder("POST", path, errors_on, public, photos)

    def _adder(
        self, method: str, path: str, errors_on: Handler | None, public: bool, photos: bool
    ) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            endpoint = _Endpoint(handler, errors_on, public, photos)
            self.router.add_api_route(path, endpoint.respond, methods=[method])
            return handler

        return add


@dataclass(frozen=True)
class _Endpoint:
    handler: Handler
    errors_on: Handler | None
    public: bool
    photos: bool

    async def respond(self, http: Request) -> Response:
        request = PageRequest(http)
        try:
            if (response := await self._admit(request)) is None:
                with acting_as(request.key.name) if request.key else nullcontext():
                    response = await self._handle(request)
        except Exception as error:
            request.fail(error)
            response = request.show("error.html")
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    async def _admit(self, request: PageRequest) -> Response | None:
        """None if the request may go on. No large body is read before the login is known."""
        if self.public:
            request.secret = request.http.cookies.get(VISITOR_COOKIE) or secrets.token_urlsafe(32)
        else:
            request.secret = request.http.cookies.get(LOGIN_COOKIE, "")
            request.key = await run_in_threadpool(request.keyring.check_login, request.secret)
            if request.key is None:
                ended = request.secret and request.http.url.path != request.url("/logout")
                return request.go_to(
                    request.url("/login", next=_way_back(request), ended=bool(ended))
                )
        if request.http.method == "POST":
            if self.photos:
                request.service.pool.require_room()
            request.form = await read_form(request.http, MAX_UPLOAD if self.photos else MAX_FIELDS)
            _require_own_form(request)
        return None

    async def _handle(self, request: PageRequest) -> Response:
        try:
            if self.photos:
                return await request.service.pool.run(self.handler, request)
            if request.key and request.http.method == "POST":
                return await run_in_threadpool(once, self.handler, request)
            return await run_in_threadpool(self.handler, request)
        except (StillmeError, Refusal) as error:
            if self.errors_on is None:
                raise
            request.fail(error)
            return await run_in_threadpool(self.errors_on, request)


def _way_back(request: PageRequest) -> str:
    """The page to open after logging in, as a path within the console."""
    url = request.http.url
    path = url.path.partition(PREFIX)[2] + (f"?{url.query}" if url.query else "")
    return path if request.http.method == "GET" and path != "/" else ""


def _require_own_form(request: PageRequest) -> None:
    # Another port or subdomain can plant a cookie, so the browser's own word counts too.
    site = request.http.headers.get("sec-fetch-site")
    if site == "same-origin" and request.http.url.path == request.url("/logout"):
        return  # also from a tab of an earlier login
    foreign = site in ("cross-site", "same-site")
    sent = request.form.fields.get("csrf", "").encode(errors="replace")
    if foreign or not hmac.compare_digest(sent, request.csrf_token.encode()):
        message = "the form is from another site or an earlier login; reload it and try again"
        raise Refusal(HTTPStatus.FORBIDDEN, "csrf", message)
