"""Logging in and out. A login is a row in the database, so it holds on every server."""

import re
from http import HTTPStatus

from starlette.responses import Response

from stillme.records.keys import LOGIN_SECONDS
from stillme.server.console.request import LOGIN_COOKIE, PageRequest
from stillme.server.console.routing import VISITOR_COOKIE, Routes
from stillme.server.failures import Refusal

routes = Routes()

_COOKIE_SECONDS = LOGIN_SECONDS + 7 * 86_400  # it outlasts the login, to tell that one has ended
_OWN_PAGE = r"(/[a-z0-9]+)+(\?.*)?"  # so that a link to the login cannot lead elsewhere


@routes.page("/login", public=True)
def login_page(request: PageRequest) -> Response:
    response = request.show(
        "login.html", destination=request.text("next"), ended=request.text("ended")
    )
    request.set_cookie(response, VISITOR_COOKIE, request.secret, None)
    return response


@routes.action("/login", login_page, public=True)
def log_in(request: PageRequest) -> Response:
    if (token := request.keyring.log_in(request.form.fields.get("key", ""))) is None:
        raise Refusal(HTTPStatus.FORBIDDEN, "bad_key", "that is not an admin key of this server")
    if earlier := request.http.cookies.get(LOGIN_COOKIE):
        request.keyring.log_out(earlier)
    wanted = request.text("next")
    response = request.go_to(request.url(wanted if re.fullmatch(_OWN_PAGE, wanted) else "/"))
    request.set_cookie(response, LOGIN_COOKIE, token, _COOKIE_SECONDS)
    return response


@routes.action("/logout", None)
def log_out(request: PageRequest) -> Response:
    request.keyring.log_out(request.secret)
    response = request.go_to(request.url("/login"), "You are logged out.")
    request.set_cookie(response, LOGIN_COOKIE, "", 0)
    return response
