"""`audit`: who changed or exported what."""

import json
from typing import Annotated, Any

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption, LimitOption
from stillme.cli.output import show_json, show_table, tell

_LATEST = 50


def audit(
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only about them.")] = None,
    before: Annotated[
        int | None, typer.Option(min=0, metavar="ID", help="Only entries before this one.")
    ] = None,
    limit: LimitOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List who changed or exported what, newest first.

    The table has the latest 50, and --json has them all.
    """
    most = _LATEST if limit is None and not as_json else limit
    with open_gallery(gallery) as opened:
        entries = opened.audit(name=person, before=before, limit=most)
    if as_json:
        for entry in entries:
            show_json(entry)
    elif entries:
        show_table(
            ("id", "at", "by", "action", "subject", "from", "to"),
            [
                (
                    *(e.id, e.at, f"key {e.actor}" if e.by_key else e.actor, e.action, e.subject),
                    *(_in_words(e.before), _in_words(e.after)),
                )
                for e in entries
            ],
        )
    else:
        tell("There are no entries.")


def _in_words(facts: dict[str, Any]) -> str | None:
    texts = {k: json.dumps(v, ensure_ascii=False).removesuffix(".0") for k, v in facts.items()}
    return " ".join(f"{name}={text}" for name, text in texts.items()) or None
