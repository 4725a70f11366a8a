"""One request to the console: what it brought, and the ways to answer it."""

import hmac
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from http import HTTPStatus
from math import ceil
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from stillme.errors import InputError, NotFoundError
from stillme.gallery import Gallery
from stillme.gallery.keyring import Keyring
from stillme.records import Person
from stillme.records.keys import Key
from stillme.server.console.rendering import render
from stillme.server.failures import Failure, failure_of
from stillme.server.service import Service, service_of
from stillme.server.uploads import Form

PREFIX = "/console"
LOGIN_COOKIE = "stillme_login"
_NOTICE_COOKIE = "stillme_notice"
_NOTICE_SECONDS, _NOTICE_LENGTH = 30, 300  # at 12 bytes a character, it still fits a cookie
_FORCEABLE = ("somebody_else", "not_live")
_MOST_COUNTED = 100  # sightings that wait for review


@dataclass(frozen=True)
class Page[T]:
    items: Sequence[T]
    number: int
    last: int  # the number of the last page
    total: int  # items on all pages


@dataclass
class PageRequest:
    http: Request
    secret: str = ""  # the cookie that this browser's forms are tied to
    key: Key | None = None  # of whoever is logged in
    form: Form = field(default_factory=Form)
    failure: Failure | None = None
    waiver: str = ""  # stands for the reasons of that failure, if they can be waived
    done: bool = False  # the change that it asked for was made

    @property
    def service(self) -> Service:
        return service_of(self.http)

    @property
    def gallery(self) -> Gallery:
        return self.service.gallery

    @property
    def keyring(self) -> Keyring:
        return self.service.keyring

    @property
    def csrf_token(self) -> str:
        """Derived from the cookie, so that any server can check it and none stores it."""
        return hmac.new(self.secret.encode(), b"csrf", "sha256").hexdigest()

    def text(self, name: str) -> str:
        """A value from the path, else the form, else the query."""
        given = {**self.http.query_params, **self.form.fields, **self.http.path_params}
        return str(given.get(name, ""))

    def number(self, name: str, default: int | None = None) -> int:
        text = self.text(name)
        return default if default is not None and not text else whole_number(text, name)

    def decimal(self, name: str, what: str) -> float:
        try:
            return float(self.text(name))
        except ValueError:
            raise InputError(f"{what} must be a number, not {self.text(name)[:40]!r}") from None

    def rate(self, name: str) -> float:
        """From the N of "one stranger in N"."""
        if not 10 <= (strangers := self.decimal(name, "“one stranger in”")) <= 1e9:
            raise InputError(f"“one stranger in” must be 10 to 1,000,000,000, not {strangers:g}")
        return 1 / strangers

    def day(self, name: str) -> date | None:
        if not (text := self.text(name).strip()):
            return None
        with suppress(ValueError):
            if 1970 < (day := date.fromisoformat(text)).year < 3000:
                return day
        raise InputError(f"a day is written like 2027-01-31, not {text[:40]!r}")

    def form_for(self, stored: dict[str, str]) -> dict[str, Any]:
        """`shown` holds a form's values. `was`, a hidden field, holds those that it began with."""
        if "was" not in self.form.fields:
            return {"shown": stored, "was": urlencode(stored)}
        return {"shown": {name: self.text(name) for name in stored}, "was": self.text("was")}

    def edited(self, stored: dict[str, str]) -> set[str]:
        """The fields that were changed on the page, so that a stale one reverts nothing else."""
        was = stored | dict(parse_qsl(self.text("was"), keep_blank_values=True))
        return {name for name in stored if self.text(name).split() != was[name].split()}

    def person(self) -> Person:
        return self.gallery.person(self.number("person"))

    def person_if_given(self) -> Person | None:
        return self.person() if self.text("person") else None

    def paged[T](self, fetch: Callable[..., Sequence[T]], size: int, total: int) -> Page[T]:
        """The page that the query names. `fetch` takes `limit` and `offset`."""
        last = max(ceil(total / size), 1)
        number = min(max(self.number("page", 1), 1), last)  # a ruling may empty the last page
        return Page(fetch(limit=size, offset=(number - 1) * size), number, last, total)

    def page_of[T](self, items: Sequence[T], size: int) -> Page[T]:
        return self.paged(lambda limit, offset: items[offset:][:limit], size, len(items))

    def url(self, path: str, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.http.scope.get('root_path', '')}{PREFIX}{path}{given and '?'}{given}"

    def fail(self, error: Exception) -> None:
        """The next page shown carries this error, and its status."""
        self.failure = failure_of(error, advice=False)

    def show(self, template: str, **values: Any) -> Response:
        """A page, with the failure if there is one, and what was typed."""
        failure, notice = self.failure, self.http.cookies.get(_NOTICE_COOKIE)
        # The error page must not need the database, which may be what failed.
        counting = self.key is not None and template != "error.html"
        common = {
            "url": self.url,
            "id_of": cache(self._id_of),
            "csrf_token": self.csrf_token,
            "logged_in": self.key is not None,
            "waiting": len(self.gallery.review(limit=_MOST_COUNTED)) if counting else 0,
            "notice": notice and unquote(notice),
            "error": failure and failure.message,
            "once": secrets.token_hex(16),
            "waiver": self.waiver,
            "can_force": failure is not None and failure.code in _FORCEABLE,
            "answers_form": self.http.method == "POST",
            "zone": time.strftime("%Z"),
            "utc_offset": time.localtime().tm_gmtoff // 60,
            "not_found": failure is not None and failure.status == HTTPStatus.NOT_FOUND,
            "typed": self.form.fields,
        }
        response = HTMLResponse(render(template, common | values))
        if failure is not None:
            response.status_code = failure.status
            response.headers.update(failure.headers)
        if notice:
            self.set_cookie(response, _NOTICE_COOKIE, "", 0)
        return response

    def go_to(self, url: str, notice: str = "") -> Response:
        self.done = True
        response: Response = RedirectResponse(url, HTTPStatus.SEE_OTHER)
        if notice and "x-in-place" in self.http.headers:
            # A script would follow the redirect unseen, and use up the notice.
            response = Response(status_code=HTTPStatus.NO_CONTENT, headers={"Location": url})
        if notice:
            text = quote(notice[:_NOTICE_LENGTH], safe="")
            self.set_cookie(response, _NOTICE_COOKIE, text, _NOTICE_SECONDS)
        return response

    def set_cookie(self, response: Response, name: str, value: str, seconds: int | None) -> None:
        secure = self.http.scope["scheme"] == "https"
        response.set_cookie(
            name, value, seconds, path=self.url(""), secure=secure, httponly=True, samesite="strict"
        )

    def _id_of(self, name: str) -> int | None:
        try:
            return self.gallery.person(name).id
        except NotFoundError:  # renamed or forgotten while the page was being made
            return None


def download(content: bytes, filename: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return Response(content, headers=headers, media_type=media_type)


def start_of(day: date) -> datetime:
    """In the server's time zone."""
    return datetime(day.year, day.month, day.day).astimezone()


def whole_number(text: str, what: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 15):
        raise InputError(f"the {what} must be a whole number, not {text[:40]!r}")
    return int(text)
