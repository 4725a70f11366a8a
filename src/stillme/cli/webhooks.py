"""`webhooks`: where a running server sends events."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption
from stillme.cli.output import facts_of, show_facts, show_outcome, show_secret

if TYPE_CHECKING:
    from stillme.records.receivers import Acquaintance

webhooks = typer.Typer(help="Add, list, test and remove webhooks.", no_args_is_help=True)

_FACTS = ("name", "url", "sources", "only", "enabled", "waiting", "delivered_at", "failure")
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The webhook's name.")]


@webhooks.command()
def add(
    name: NameArgument,
    url: Annotated[str, typer.Argument(metavar="URL", help="Gets a POST for each event.")],
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this source; may be repeated.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="known|unknown", help="Only faces accepted, or only not.")
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have `serve` send it the events from now on. Its secret is printed this once."""
    from stillme.notify.webhooks import add_webhook

    with open_gallery(gallery) as opened:
        added, secret = add_webhook(
            opened, name, url, sources=source or (), only=cast("Acquaintance | None", only)
        )
    sentence = f"Added {added.name}. The secret for its signatures is shown only this once:"
    show_secret(sentence, secret, as_json, facts_of(added, _FACTS))


@webhooks.command("list")
def list_all(gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """List the webhooks, each with its last failure."""
    from stillme.notify.webhooks import list_webhooks

    with open_gallery(gallery) as opened:
        found = list_webhooks(opened)
    show_facts(found, _FACTS, as_json, if_none="There are no webhooks.")


@webhooks.command("test")
def try_out(name: NameArgument, gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """Send an event of the kind `test` now."""
    from stillme.notify.webhooks import try_webhook

    with open_gallery(gallery) as opened:
        try_webhook(opened, name)
    show_outcome(f"{name} took the test.", as_json, delivered=name)


@webhooks.command()
def remove(name: NameArgument, gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """Send it nothing more."""
    from stillme.notify.webhooks import remove_webhook

    with open_gallery(gallery) as opened:
        remove_webhook(opened, name)
    show_outcome(f"Removed {name}.", as_json, removed=name)
