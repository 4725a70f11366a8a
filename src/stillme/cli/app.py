"""The table of commands."""

from importlib import import_module
from typing import Annotated

import typer

from stillme.cli.options import GalleryOption, JsonOption
from stillme.cli.output import show

# Each name's function, or Typer group, as "module:attribute", in the order of `--help`.
COMMANDS = {
    "demo": "demo:demo",
    "enroll": "enroll:enroll",
    "verify": "recognise:verify",
    "identify": "recognise:identify",
    "watch": "watch:watch",
    "update": "learning:update",
    "people": "people:people",
    "show": "people:show_person",
    "status": "status:status",
    "config": "status:config",
    "events": "events:events",
    "attendance": "events:attendance",
    "audit": "audit:audit",
    "sources": "sources:sources",
    "edit": "people:edit",
    "rename": "people:rename",
    "merge": "people:merge",
    "forget": "people:forget",
    "history": "learning:history",
    "undo": "learning:undo",
    "retract": "learning:retract",
    "review": "learning:review",
    "confirm": "learning:confirm",
    "reject": "learning:reject",
    "reset": "learning:reset",
    "purge": "custody:purge",
    "backup": "custody:backup",
    "restore": "recovery:restore",
    "check": "recovery:check",
    "export": "custody:export",
    "import": "importing:import_people",
    "reembed": "reembed:reembed",
    "encrypt": "custody:encrypt",
    "models": "models:models",
    "serve": "serve:serve",
    "keys": "keys:keys",
    "webhooks": "webhooks:webhooks",
    "evaluate": "evaluate:evaluate",
}

_EPILOG = (
    "Start with `stillme demo`, or with `stillme enroll NAME PHOTO`. "
    "`stillme COMMAND --help` explains one command."
)


def build_app(wanted: str | None = None) -> typer.Typer:
    """With only the `wanted` command, if it is one, as building them all takes time."""
    app = typer.Typer(
        callback=_before_any_command,
        epilog=_EPILOG,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # Rich takes longer to draw the help than `verify` takes to run
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(import_module(f"stillme.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"stillme {version('stillme')}")
        raise typer.Exit


def _before_any_command(
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Face verification that keeps up with the people it knows."""
