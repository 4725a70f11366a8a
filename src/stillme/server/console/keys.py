"""Making, limiting and revoking keys, on the settings page."""

from typing import cast

from starlette.responses import Response

from stillme.errors import ConflictError
from stillme.records.keys import Scope
from stillme.records.text import clean_name, name_key
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes
from stillme.server.console.settings import settings_page, show_settings

routes = Routes()


@routes.action("/keys", settings_page)
def create(request: PageRequest) -> Response:
    """Answers with the page itself: after a redirect, the secret would have to be kept."""
    scope = cast("Scope", request.text("scope"))  # the keyring checks it
    key, secret = request.keyring.create(
        request.text("name"), scope, may_vouch=bool(request.text("may_vouch"))
    )
    request.done = True
    return show_settings(request, made=key, secret=secret, typed={})


@routes.action("/keys/limit", settings_page)
def limit(request: PageRequest) -> Response:
    key = request.keyring.change(request.text("key"), failures_per_hour=request.number("limit"))
    return request.go_to(
        request.url("/settings"), f"Saved, and forgave the failures of {key.name}."
    )


@routes.action("/keys/revoke", settings_page)
def revoke(request: PageRequest) -> Response:
    name, own = clean_name(request.text("key")), request.key
    if own is not None and own.created_at and name_key(own.name) == name_key(name):
        raise ConflictError("you are logged in with that key; log in with another to revoke it")
    request.keyring.revoke(name)
    return request.go_to(request.url("/settings"), f"Revoked the key {name}.")
