"""`serve`."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import (
    CroppedOption,
    GalleryOption,
    JsonOption,
    ModelOption,
    PolicyOption,
    SetOption,
)
from stillme.cli.output import cell, complain, show, show_json, tell
from stillme.cli.values import new_settings
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.server.tls import Certificate

_SHORT_KEY = 16  # characters
_EVERY_ADDRESS = ("0.0.0.0", "::")
_BARE_BACKUP = (
    "this gallery is a backup from {taken}. People erased and keys revoked since then are "
    "admitted again, and later enrolments are missing. `stillme restore` carries erasures and "
    "revocations over from the gallery that it replaces"
)


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8000,
    tls: Annotated[
        bool, typer.Option("--tls", help="Serve HTTPS with a self-signed certificate.")
    ] = False,
    tls_name: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="A name or address for the self-signed certificate."),
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this PEM certificate.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its private key, if in another file.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Photos read at once. Default: one a core."),
    ] = None,
    queue: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Photos that may wait. Default: 32 a worker."),
    ] = None,
    update_every: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="How soon sightings are learned; 0 for never."),
    ] = 60,
    model: ModelOption = None,
    cropped: CroppedOption = None,
    policy: PolicyOption = None,
    setting: SetOption = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the HTTP API and the console, watch the cameras, notify, and keep learning.

    The admin key is STILLME_API_KEY, or is made at the first start and shown once.
    STILLME_MQTT_URL names a broker to publish events to.
    """
    from stillme.notify.broker import Address
    from stillme.server.app import create_app
    from stillme.server.listening import Listener, warm_up

    if not host:  # an unset shell variable must not open the server to the network
        raise InputError("--host is empty")
    certificate = _certificate(tls, tls_name or [], tls_cert, tls_key, host)
    admin_key = os.environ.get("STILLME_API_KEY", "").strip()
    if 0 < len(admin_key) < _SHORT_KEY:
        complain(f"STILLME_API_KEY is under {_SHORT_KEY} characters: easy to guess", "warning")
    if mqtt_url := os.environ.get("STILLME_MQTT_URL", "").strip() or None:
        try:
            Address.parse(mqtt_url)
        except InputError as error:
            raise InputError(f"STILLME_MQTT_URL: {error}") from None
    settings = new_settings(model, cropped, policy, setting)
    with open_gallery(gallery, create=True, **settings) as opened:
        app = create_app(
            opened,
            admin_key=admin_key,
            workers=workers,
            queue=queue,
            update_every=update_every,
            mqtt_url=mqtt_url,
        )
        with Listener(app, host, port, certificate) as listener:
            # Exit normally, to close the gallery. As PID 1, SIGTERM is otherwise ignored.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            warm_up(opened)
            if not listener.is_private:
                complain("keys and photos will cross the network unencrypted: add --tls", "warning")
            if taken := opened.backup_taken_at:
                complain(_BARE_BACKUP.format(taken=cell(taken)), "warning")
            _announce(listener.url, app.state.service.keyring.first_admin_key(), as_json)
            listener.run()


def _certificate(
    make: bool, names: list[str], path: Path | None, key: Path | None, host: str
) -> Certificate | None:
    import socket

    from platformdirs import user_data_path

    from stillme.server.tls import Certificate, self_signed

    if path is not None:
        return Certificate(path, key)
    if key is not None:
        raise InputError("--tls-key needs --tls-cert")
    if not (make or names):
        return None
    folder = user_data_path("stillme") / "tls"
    if not names and host in _EVERY_ADDRESS:
        certificate = self_signed(folder, own_name=socket.gethostname())
    else:
        certificate = self_signed(folder, names or [host])
    tell(f"The certificate for clients to trust is {certificate.path}")
    return certificate


def _announce(url: str, new_key: str | None, as_json: bool) -> None:
    if as_json:
        return show_json(url=url, admin_key=new_key)
    if new_key is not None:
        show(f"Admin key, shown only this once: {new_key}")
    return show(f"Serving on {url} (Ctrl+C stops it)")
