"""Webhooks, signed as Standard Webhooks specifies."""

import base64
import hmac
import secrets
import time
from collections.abc import Sequence
from contextlib import closing

import httpx

from stillme.errors import ConflictError, NotFoundError
from stillme.gallery import Gallery
from stillme.notify.messages import DeliveryError, encoded, message, trial_event
from stillme.notify.mqtt import BROKER
from stillme.records import Event, Receiver
from stillme.records.receivers import Acquaintance
from stillme.records.text import clean_name, name_key

_SECRET_PREFIX = "whsec_"
_PATIENCE = 15  # seconds, to connect and again for the answer


def add_webhook(
    gallery: Gallery,
    name: str,
    url: str,
    *,
    sources: Sequence[str] = (),
    only: Acquaintance | None = None,
) -> tuple[Receiver, str]:
    """The webhook, and the secret that its receiver checks signatures with."""
    if name_key(clean_name(name)) == name_key(BROKER):
        raise ConflictError(f"the name {BROKER} is kept for the broker")
    secret = _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    added = gallery.set_receiver(
        name, kind="webhook", url=url, secret=secret, sources=sources, only=only, new=True
    )
    return added, secret


def list_webhooks(gallery: Gallery) -> list[Receiver]:
    return [receiver for receiver in gallery.receivers() if receiver.kind == "webhook"]


def find_webhook(gallery: Gallery, name: str) -> Receiver:
    if (receiver := gallery.receiver(name)).kind != "webhook":
        raise NotFoundError(f"there is no webhook named {name}")
    return receiver


def remove_webhook(gallery: Gallery, name: str) -> None:
    gallery.remove_receiver(find_webhook(gallery, name).name)


def try_webhook(gallery: Gallery, name: str) -> None:
    """Send a test event now. Raises DeliveryError."""
    with closing(Webhook(gallery, find_webhook(gallery, name))) as webhook:
        webhook.send(trial_event())


class Webhook:
    def __init__(self, gallery: Gallery, receiver: Receiver) -> None:
        kept = gallery.receiver_secrets(receiver.name)
        if kept.url is None or kept.secret is None:
            raise DeliveryError("the webhook has no URL or no secret: remove it and add it again")
        self._url, self._key = kept.url, base64.b64decode(kept.secret.removeprefix(_SECRET_PREFIX))
        self._client = httpx.Client(timeout=_PATIENCE, headers={"user-agent": "stillme"})

    def send(self, event: Event) -> None:
        body = encoded(message(event))
        try:
            # As a stream, so that the answer's body, which may be endless, is never read.
            with self._client.stream(
                "POST", self._url, content=body, headers=self._headers(event, body)
            ) as response:
                status = response.status_code
        except httpx.TimeoutException:
            raise DeliveryError(f"the receiver did not answer within {_PATIENCE} s") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            raise DeliveryError(f"the receiver cannot be reached: {error}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text may quote the URL
            raise DeliveryError(f"the exchange broke off: {type(error).__name__}") from None
        if not response.is_success:
            redirect = ", a redirect, which is not followed" if response.is_redirect else ""
            raise DeliveryError(f"the receiver answered {status}{redirect}")

    def keep_up(self) -> None:
        """A webhook has no periodic work."""

    def retire(self) -> None:
        """A webhook has no remote state to clear."""

    def close(self) -> None:
        self._client.close()

    def _headers(self, event: Event, body: bytes) -> dict[str, str]:
        # The id includes the time, since a restored gallery reuses event ids.
        identity, now = f"evt_{event.id}_{round(event.at.timestamp() * 1000)}", int(time.time())
        signature = hmac.digest(self._key, f"{identity}.{now}.".encode() + body, "sha256")
        return {
            "content-type": "application/json",
            "webhook-id": identity,
            "webhook-timestamp": str(now),
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
