"""Making, limiting and revoking keys, on the settings page."""

from typing import cast

from starlette.responses import Response

from stillme.errors import ConflictError
from stillme.records.keys import Scope
from stillme.records.text import clean_name, name_key
from stillme.server.console.routing import Routes
from stillme.server.console.settings import settings_page, show_settings
from stillme.server.console.visit import PageRequest

routes = Routes()


@routes.action("/keys", settings_page)
def create(visit: PageRequest) -> Response:
    """Answers with the page itself: after a redirect, the secret would have to be kept."""
    scope = cast("Scope", visit.text("scope"))  # the keyring checks it
    key, secret = visit.keyring.create(
        visit.text("name"), scope, may_vouch=bool(visit.text("may_vouch"))
    )
    visit.done = True
    return show_settings(visit, made=key, secret=secret, typed={})


@routes.action("/keys/limit", settings_page)
def limit(visit: PageRequest) -> Response:
    key = visit.keyring.change(visit.text("key"), failures_per_hour=visit.number("limit"))
    return visit.go_to(visit.url("/settings"), f"Saved, and forgave the failures of {key.name}.")


@routes.action("/keys/revoke", settings_page)
def revoke(visit: PageRequest) -> Response:
    name, own = clean_name(visit.text("key")), visit.key
    if own is not None and own.created_at and name_key(own.name) == name_key(name):
        raise ConflictError("you are logged in with that key; log in with another to revoke it")
    visit.keyring.revoke(name)
    return visit.go_to(visit.url("/settings"), f"Revoked the key {name}.")
