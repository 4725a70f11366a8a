"""`keys`: who may use the server."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption
from stillme.cli.output import facts_of, show_facts, show_outcome, show_secret
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.records.keys import Scope

keys = typer.Typer(help="Make, list, change and revoke the server's keys.", no_args_is_help=True)

_FACTS = (
    "name",
    "scope",
    "may_vouch",
    "failures_per_hour",
    "share_of_rate",
    "created_at",
    "last_used_at",
)
KeyArgument = Annotated[
    str, typer.Argument(metavar="NAME", help="For a device, also the source of its sightings.")
]


@keys.command()
def create(
    name: KeyArgument,
    scope: Annotated[str, typer.Option(metavar="admin|enrol|read|device", help="What it may do.")],
    may_vouch: Annotated[
        bool, typer.Option("--may-vouch", help="Let a device vouch after a PIN or a badge.")
    ] = False,
    failures_per_hour: Annotated[
        int | None,
        typer.Option(metavar="N", help="Failures forgiven a device. Default: 120."),
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a key, and print it this once."""
    from stillme.records.keys import FAILURES_PER_HOUR

    rate = FAILURES_PER_HOUR if failures_per_hour is None else failures_per_hour
    with open_gallery(gallery) as opened:
        key, secret = opened.keyring().create(
            name, cast("Scope", scope), may_vouch=may_vouch, failures_per_hour=rate
        )
    sentence = f"Made the {key.scope} key {key.name}. It is shown only this once:"
    show_secret(sentence, secret, as_json, facts_of(key, _FACTS))


@keys.command("list")
def list_keys(gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """List the keys, without their secrets."""

    with open_gallery(gallery) as opened:
        found = opened.keyring().keys()
    show_facts(found, _FACTS, as_json, if_none="There are no keys.")


@keys.command("set")
def change(
    name: KeyArgument,
    failures_per_hour: Annotated[
        int | None, typer.Option(metavar="N", help="A new limit. Past failures are forgiven.")
    ] = None,
    may_vouch: Annotated[
        bool | None, typer.Option("--may-vouch/--no-vouch", help="After a PIN or a badge.")
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change what a device key may do. Its secret stays."""

    if failures_per_hour is None and may_vouch is None:
        raise InputError("give --failures-per-hour, --may-vouch or --no-vouch")
    with open_gallery(gallery) as opened:
        key = opened.keyring().change(
            name, may_vouch=may_vouch, failures_per_hour=failures_per_hour
        )
    show_outcome(f"Changed {key.name}.", as_json, facts_of(key, _FACTS))


@keys.command()
def revoke(name: KeyArgument, gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """End a key and its logins, on every server at once."""

    with open_gallery(gallery) as opened:
        opened.keyring().revoke(name)
    show_outcome(f"Revoked {name}.", as_json, revoked=name)
