"""The server, the broker and the receiver are each killed while events are on their way."""

from contextlib import ExitStack

from stillme import Gallery
from stillme.notify.webhooks import add_webhook
from tests.support.receivers import payloads
from tests.support.servers import spawned, wait_until

BURST = 60  # events, before and again after each kill


def test_no_kill_loses_an_event(tmp_path, crowd, broker, hook):
    location, heard = tmp_path / "gallery.db", broker.listen("stillme/#")
    with Gallery(location, model="external:test") as gallery, ExitStack() as servers:
        crowd.enroll(gallery, "Ada")
        add_webhook(gallery, "app", hook.url)

        def serve():
            options = location, "--update-every=0"
            return servers.enter_context(spawned(*options, STILLME_MQTT_URL=broker.url))

        def arrived():
            return [
                {e["id"] for e in each} for each in (hook.events, payloads(heard, "stillme/events"))
            ]

        def interrupt(kill):
            before = gallery.last_event
            while gallery.last_event < before + BURST or min(map(len, arrived())) <= before:
                crowd.visit(gallery, "Ada")
            kill()
            crowd.visit(gallery, "Ada", times=BURST)

        def require_all():
            everything = {event.id for event in gallery.events()}
            wait_until(lambda: arrived() == [everything] * 2, "every event")

        interrupt(serve().process.kill)
        wait_until(lambda: any(m.payload == b"offline" for m in heard), "the last will")
        for receiver in gallery.receivers():  # sooner than the leases would run out
            gallery.release_receiver(receiver.name, receiver.holder)
        serve()
        require_all()
        for victim in (broker, hook):
            interrupt(victim.kill)
            wait_until(lambda: any(each.failure for each in gallery.receivers()), "the failure")
            victim.start()
            require_all()
            wait_until(lambda: not any(each.failure for each in gallery.receivers()), "recovery")
