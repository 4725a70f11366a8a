"""Logging in and out. A login is a row in the database, so it holds on every server."""

import re
from http import HTTPStatus

from starlette.responses import Response

from stillme.records.keys import LOGIN_SECONDS
from stillme.server.console.routing import VISITOR_COOKIE, Routes
from stillme.server.console.visit import LOGIN_COOKIE, PageRequest
from stillme.server.failures import Refusal

routes = Routes()

_COOKIE_SECONDS = LOGIN_SECONDS + 7 * 86_400  # it outlasts the login, to tell that one has ended
_OWN_PAGE = r"(/[a-z0-9]+)+(\?.*)?"  # so that a link to the login cannot lead elsewhere


@routes.page("/login", public=True)
def login_page(visit: PageRequest) -> Response:
    response = visit.show("login.html", destination=visit.text("next"), ended=visit.text("ended"))
    visit.set_cookie(response, VISITOR_COOKIE, visit.secret, None)
    return response


@routes.action("/login", login_page, public=True)
def log_in(visit: PageRequest) -> Response:
    if (token := visit.keyring.log_in(visit.form.fields.get("key", ""))) is None:
        raise Refusal(HTTPStatus.FORBIDDEN, "bad_key", "that is not an admin key of this server")
    if earlier := visit.request.cookies.get(LOGIN_COOKIE):
        visit.keyring.log_out(earlier)
    wanted = visit.text("next")
    response = visit.go_to(visit.url(wanted if re.fullmatch(_OWN_PAGE, wanted) else "/"))
    visit.set_cookie(response, LOGIN_COOKIE, token, _COOKIE_SECONDS)
    return response


@routes.action("/logout", None)
def log_out(visit: PageRequest) -> Response:
    visit.keyring.log_out(visit.secret)
    response = visit.go_to(visit.url("/login"), "You are logged out.")
    visit.set_cookie(response, LOGIN_COOKIE, "", 0)
    return response
