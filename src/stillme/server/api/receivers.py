"""Webhooks, and the MQTT broker."""

from datetime import datetime
from typing import Any

from fastapi import Request
from pydantic import Field

from stillme.notify import mqtt, webhooks
from stillme.records import Receiver
from stillme.records.receivers import Acquaintance
from stillme.server.api.parameters import Name
from stillme.server.api.shapes import Answer, Asked
from stillme.server.guard import TheGallery, guarded
from stillme.server.service import service_of

router = guarded("admin", prefix="/v1", tags=["notifications"])


class Filters(Asked):
    sources: list[str] = Field([], max_length=100, description="None stands for all.")
    only: Acquaintance | None = None


class NewWebhook(Filters):
    name: str
    url: str


class WebhookChanges(Filters):
    url: str = ""
    enabled: bool = True


class BrokerSettings(Asked):
    url: str | None = Field(None, description="Left out, the one in use stays.")
    home_assistant: bool = True
    pictures: bool = False
    certificate: str | None = Field(None, description="PEM: the broker's own, or its authority's.")


class Deliveries(Answer):
    url: str | None = Field(description="Only its scheme and host.")
    waiting: int = Field(description="Events that have not been dealt with.")
    delivered_at: datetime | None
    failure: str | None = Field(description="The last, until a delivery succeeds.")
    failed_at: datetime | None


class Webhook(Deliveries):
    name: str
    sources: list[str]
    only: Acquaintance | None
    enabled: bool


class WebhookWithSecret(Webhook):
    secret: str = Field(description="Shown this once.")


class Broker(Deliveries):
    home_assistant: bool
    pictures: bool


@router.get("/webhooks", response_model=list[Webhook])
def list_webhooks(gallery: TheGallery) -> Any:
    return webhooks.list_webhooks(gallery)


@router.post("/webhooks", status_code=201, response_model=WebhookWithSecret)
def add_webhook(gallery: TheGallery, body: NewWebhook) -> Any:
    """It gets the events from now on."""
    added, secret = webhooks.add_webhook(gallery, **body.model_dump())
    return vars(added) | {"secret": secret}


@router.patch("/webhooks/{name}", response_model=Webhook)
def change_webhook(gallery: TheGallery, name: Name, body: WebhookChanges) -> Any:
    known = webhooks.find_webhook(gallery, name).name
    return gallery.set_receiver(known, **body.model_dump(exclude_unset=True))


@router.delete("/webhooks/{name}", status_code=204)
def remove_webhook(gallery: TheGallery, name: Name) -> None:
    webhooks.remove_webhook(gallery, name)


@router.post("/webhooks/{name}/test", status_code=204)
def try_webhook(request: Request, name: Name) -> None:
    """Send an event of the kind `test`. If that works, a backlog follows at once."""
    webhooks.try_webhook(service_of(request).gallery, name)
    service_of(request).notifier.wake()


@router.get("/mqtt", response_model=Broker)
def get_broker(gallery: TheGallery) -> Any:
    return _described(gallery.receiver(mqtt.BROKER))


@router.put("/mqtt", response_model=Broker)
def set_broker(request: Request, body: BrokerSettings) -> Any:
    options = mqtt.Options(**body.model_dump(exclude={"url"}))
    return _described(service_of(request).notifier.set_broker(body.url, options))


@router.delete("/mqtt", status_code=204)
def remove_broker(request: Request) -> None:
    """What the broker retains is cleared, if it can be reached."""
    service_of(request).notifier.remove_broker()


@router.post("/mqtt/test", status_code=204)
def try_broker(request: Request) -> None:
    """Publish an event of the kind `test`."""
    service_of(request).notifier.try_broker()


def _described(broker: Receiver) -> dict[str, Any]:
    return vars(broker) | vars(mqtt.Options(**broker.options))
