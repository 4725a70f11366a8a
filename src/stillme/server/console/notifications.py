"""The MQTT broker and the webhooks."""

from typing import Any, cast

from starlette.responses import Response

from stillme.notify import mqtt, webhooks
from stillme.records.receivers import Acquaintance
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes

routes = Routes()


@routes.page("/notifications")
def notifications_page(request: PageRequest) -> Response:
    return _show(request)


@routes.action("/mqtt", notifications_page)
def save_broker(request: PageRequest) -> Response:
    options = mqtt.Options(
        home_assistant=bool(request.text("home_assistant")),
        pictures=bool(request.text("pictures")),
        certificate=request.text("certificate").strip() or None,
    )
    request.service.notifier.set_broker(request.text("url").strip() or None, options)
    return _back(request, "Saved the broker.")


@routes.action("/mqtt/test", notifications_page)
def try_broker(request: PageRequest) -> Response:
    request.service.notifier.try_broker()
    return _back(request, "The broker took the test.")


@routes.action("/mqtt/remove", notifications_page)
def remove_broker(request: PageRequest) -> Response:
    request.service.notifier.remove_broker()
    return _back(request, "Removed the broker.")


@routes.action("/webhooks", notifications_page)
def add_webhook(request: PageRequest) -> Response:
    """Answers with the page itself, as the secret is shown only this once."""
    made, secret = webhooks.add_webhook(
        request.gallery,
        request.text("name"),
        request.text("url"),
        sources=[request.text("source")] if request.text("source") else [],
        only=cast("Acquaintance | None", request.text("only") or None),
    )
    request.service.notifier.wake()
    request.done = True
    return _show(request, made=made, secret=secret, typed={})


@routes.action("/webhooks/test", notifications_page)
def try_webhook(request: PageRequest) -> Response:
    webhooks.try_webhook(request.gallery, request.text("webhook"))
    request.service.notifier.wake()
    return _back(request, "The receiver took the test.")


@routes.action("/webhooks/remove", notifications_page)
def remove_webhook(request: PageRequest) -> Response:
    webhooks.remove_webhook(request.gallery, request.text("webhook"))
    return _back(request, "Removed the webhook.")


def _show(request: PageRequest, **values: Any) -> Response:
    broker = mqtt.find_broker(request.gallery)
    own_url = bool(request.service.notifier.mqtt_url)
    return request.show(
        "notifications.html",
        broker=broker if broker and (broker.url or own_url) else None,
        own_url=own_url,
        options=mqtt.Options(**broker.options) if broker else mqtt.Options(),
        webhooks=webhooks.list_webhooks(request.gallery),
        sources=request.gallery.sources(),
        **values,
    )


def _back(request: PageRequest, notice: str) -> Response:
    return request.go_to(request.url("/notifications"), notice)
