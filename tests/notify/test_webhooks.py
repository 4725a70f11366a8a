import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from stillme import Gallery
from stillme.notify.messages import DeliveryError
from stillme.notify.webhooks import add_webhook, remove_webhook, try_webhook
from tests.support.servers import wait_until


def caught_up(gallery):
    wait_until(lambda: not any(each.waiting for each in gallery.receivers()), "deliveries")


def test_events_arrive_signed_once_and_in_order_from_one_of_two_servers(
    gallery, location, crowd, hook, notifying
):
    crowd.enroll(gallery, "Zoë", "Bo")
    crowd.visit(gallery, "Bo")  # before the webhook was added
    _, secret = add_webhook(gallery, "app", hook.url)
    with Gallery(location) as other, notifying(gallery), notifying(other):
        for name in ("Zoë", "stranger", "Bo"):
            gallery.identify(crowd.face(name), source="door")
        caught_up(gallery)
    verified = [Webhook(secret).verify(body, headers) for _, headers, body in hook.taken]
    assert [(e["person"], e["accepted"], e["source"], e["late"]) for e in verified] == [
        ("Zoë", True, "door", False),
        (None, False, "door", False),
        ("Bo", True, "door", False),
    ]
    _, headers, body = hook.taken[-1]
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body.replace(b"Bo", b"Al"), headers)


def test_filters_and_people_who_are_never_announced(home, crowd, hook, notifying):
    filters = {"known": {"only": "known"}, "unknown": {"only": "unknown"}}
    for name, wanted in (filters | {"gate": {"sources": ["gate"]}}).items():
        add_webhook(home, name, f"{hook.url}/{name}", **wanted)
    home.set_person("Bo", announced=False)
    for name, source in (("Ada", "door"), ("stranger", "gate"), ("Bo", "gate")):
        home.identify(crowd.face(name), source=source)
    with notifying(home):
        caught_up(home)
    arrived = {(path, e["person"]) for (path, *_), e in zip(hook.taken, hook.events, strict=True)}
    assert arrived == {("/hook/known", "Ada"), ("/hook/unknown", None), ("/hook/gate", None)}


@pytest.mark.parametrize(("status", "told"), [(500, "answered 500"), (307, "not followed")])
def test_a_refused_event_is_retried_under_one_id(home, crowd, hook, notifying, status, told):
    add_webhook(home, "app", f"{hook.url}?token=hunter2")
    hook.status = status
    with notifying(home):
        crowd.visit(home, "Ada", "Bo")
        wait_until(lambda: home.receiver("app").failures > 1, "two failures")
        assert told in home.receiver("app").failure
        assert "hunter2" not in repr(home.receiver("app"))
        hook.status = 200
        caught_up(home)
    assert [(event["person"], event["late"]) for event in hook.events] == [
        ("Ada", True),
        ("Bo", True),
    ]
    assert len({headers["webhook-id"] for _, headers, _ in hook.asked}) == 2
    assert {path for path, *_ in hook.asked} == {"/hook?token=hunter2"}
    assert home.receiver("app").failure is None


def test_a_failing_receiver_holds_up_no_other_and_a_removed_one_gets_nothing(
    home, crowd, hook, notifying
):
    add_webhook(home, "broken", hook.url.replace("http", "https"))
    add_webhook(home, "app", hook.url)
    with notifying(home):
        crowd.visit(home, "Ada")
        wait_until(lambda: hook.taken and home.receiver("broken").failure, "both")
        remove_webhook(home, "app")
        add_webhook(home, "new", f"{hook.url}/new")
        crowd.visit(home, "Bo")
        wait_until(lambda: not home.receiver("new").waiting, "the delivery")
    assert [path for path, *_ in hook.taken] == ["/hook", "/hook/new"]


def test_the_test_event_is_signed_and_says_what_went_wrong(home, hook):
    _, secret = add_webhook(home, "app", hook.url)
    try_webhook(home, "app")
    assert Webhook(secret).verify(hook.taken[0][2], hook.taken[0][1])["kind"] == "test"
    hook.status = 404
    with pytest.raises(DeliveryError, match="answered 404"):
        try_webhook(home, "app")
