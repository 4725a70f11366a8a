"""The MQTT broker and the webhooks."""

from typing import Any, cast

from starlette.responses import Response

from stillme.notify import mqtt, webhooks
from stillme.records.receivers import Acquaintance
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest

routes = Routes()


@routes.page("/notifications")
def notifications_page(visit: PageRequest) -> Response:
    return _show(visit)


@routes.action("/mqtt", notifications_page)
def save_broker(visit: PageRequest) -> Response:
    options = mqtt.Options(
        home_assistant=bool(visit.text("home_assistant")),
        pictures=bool(visit.text("pictures")),
        certificate=visit.text("certificate").strip() or None,
    )
    visit.service.notifier.set_broker(visit.text("url").strip() or None, options)
    return _back(visit, "Saved the broker.")


@routes.action("/mqtt/test", notifications_page)
def try_broker(visit: PageRequest) -> Response:
    visit.service.notifier.try_broker()
    return _back(visit, "The broker took the test.")


@routes.action("/mqtt/remove", notifications_page)
def remove_broker(visit: PageRequest) -> Response:
    visit.service.notifier.remove_broker()
    return _back(visit, "Removed the broker.")


@routes.action("/webhooks", notifications_page)
def add_webhook(visit: PageRequest) -> Response:
    """Answers with the page itself, as the secret is shown only this once."""
    made, secret = webhooks.add_webhook(
        visit.gallery,
        visit.text("name"),
        visit.text("url"),
        sources=[visit.text("source")] if visit.text("source") else [],
        only=cast("Acquaintance | None", visit.text("only") or None),
    )
    visit.service.notifier.wake()
    visit.done = True
    return _show(visit, made=made, secret=secret, typed={})


@routes.action("/webhooks/test", notifications_page)
def try_webhook(visit: PageRequest) -> Response:
    webhooks.try_webhook(visit.gallery, visit.text("webhook"))
    visit.service.notifier.wake()
    return _back(visit, "The receiver took the test.")


@routes.action("/webhooks/remove", notifications_page)
def remove_webhook(visit: PageRequest) -> Response:
    webhooks.remove_webhook(visit.gallery, visit.text("webhook"))
    return _back(visit, "Removed the webhook.")


def _show(visit: PageRequest, **values: Any) -> Response:
    broker = mqtt.find_broker(visit.gallery)
    own_url = bool(visit.service.notifier.mqtt_url)
    return visit.show(
        "notifications.html",
        broker=broker if broker and (broker.url or own_url) else None,
        own_url=own_url,
        options=mqtt.Options(**broker.options) if broker else mqtt.Options(),
        webhooks=webhooks.list_webhooks(visit.gallery),
        sources=visit.gallery.sources(),
        **values,
    )


def _back(visit: PageRequest, notice: str) -> Response:
    return visit.go_to(visit.url("/notifications"), notice)
