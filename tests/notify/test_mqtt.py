import json
import re
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stillme.errors import InputError
from stillme.notify.broker import Address
from stillme.notify.messages import DeliveryError
from stillme.notify.mqtt import BROKER, Options
from stillme.notify.notifier import Notifier
from stillme.notify.topics import slug
from tests.support.receivers import HOST, Mosquitto, payloads
from tests.support.servers import wait_until
from tests.support.streams import certificate

EVENTS, DOOR = "stillme/events", "stillme/cameras/door"


def mentioned(broker, name):
    return [t for t, text in broker.retained().items() if name in f"{t} {text}".lower()]


def test_every_discovered_entity_gets_its_state(home, crowd, broker, notifying):
    heard, ada = broker.listen(), crowd.face("Ada")
    home.set_source("door", enabled=True)
    home.set_person("Bo", announced=False)
    with notifying(home) as notifier:
        notifier.set_broker(broker.url, Options(pictures=True))
        for face in (ada, crowd.face("Bo"), crowd.face("stranger")):
            home.identify(face, source="door")
        wait_until(lambda: len(payloads(heard, f"{DOOR}/visitor")) == 2, "two rings")
        retained = broker.retained()
    rings = [(ring["event_type"], ring["person"]) for ring in payloads(heard, f"{DOOR}/visitor")]
    assert rings == [("known", "Ada"), ("unknown", None)]
    assert [event["person"] for event in payloads(heard, EVENTS)] == ["Ada", None]
    assert [m.payload for m in heard if m.topic == f"{DOOR}/picture"] == [ada.crop, b""]
    configs = {t: json.loads(text) for t, text in retained.items() if t.endswith("/config")}
    assert sorted(t.split("/")[1] for t in configs) == ["event", "image", "sensor", "sensor"]
    for config in configs.values():
        assert (config.get("state_topic") or config["image_topic"]) in {m.topic for m in heard}
        assert retained[config["availability_topic"]] == b"online"
    assert not {f"{DOOR}/visitor", f"{DOOR}/picture", EVENTS} & retained.keys()
    assert broker.retained()["stillme/status"] == b"offline"


def test_a_backlog_is_delivered_and_rings_no_bell(home, crowd, broker, notifying):
    heard = broker.listen()
    with notifying(home, broker.url):
        crowd.visit(home, "Ada", source="door")  # days ago
        home.identify(crowd.face("Bo"), source="door")
        rings = wait_until(lambda: payloads(heard, f"{DOOR}/visitor"), "the ring")
    assert [ring["person"] for ring in rings] == ["Bo"]
    assert [(e["person"], e["late"]) for e in payloads(heard, EVENTS)] == [
        ("Ada", True),
        ("Bo", False),
    ]
    assert not [message for message in heard if message.topic.endswith("/picture")]
    assert home.receiver_secrets(BROKER).url is None


def test_renaming_and_forgetting_clear_the_broker_even_after_a_time_away(
    home, crowd, broker, notifying
):
    with notifying(home) as notifier:
        notifier.set_broker(broker.url, Options())
        home.identify(crowd.face("Ada"), source="door")
        wait_until(lambda: f"{DOOR}/last" in mentioned(broker, '"ada'), "Ada")
        home.rename("Ada", "Zelda")
        wait_until(lambda: len(mentioned(broker, "zelda")) == 3, "the new name")
        assert not mentioned(broker, '"ada') + mentioned(broker, "ada-")
    home.forget("Zelda")
    with notifying(home) as notifier:
        wait_until(lambda: not mentioned(broker, "zelda"), "the name to go")
        assert mentioned(broker, "bo last seen")
        notifier.remove_broker()
        wait_until(lambda: [*broker.retained()] == ["stillme/status"], "everything to go")


def test_discovery_is_repeated_when_home_assistant_starts(home, broker, notifying):
    heard = broker.listen("homeassistant/sensor/#")
    with notifying(home, broker.url):
        wait_until(lambda: len(heard) == 2, "discovery")
        broker.publish("homeassistant/status", "online")
        wait_until(lambda: len(heard) == 4, "discovery again")


def test_tls_a_password_and_the_brokers_own_rules(home, tmp_path):
    own, passwords = certificate(tmp_path / "broker.pem", HOST), tmp_path / "passwords"
    (tmp_path / "rules").write_text("user door\ntopic readwrite home/#\n")
    settings = [f"certfile {own}", f"keyfile {own.with_suffix('.key')}"]
    settings += [f"password_file {passwords}", f"acl_file {tmp_path / 'rules'}"]
    mosquitto, notifier = Mosquitto(tmp_path, *settings), Notifier(home)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "door", "p@ss/1"], check=True)

    def connect(password="p%40ss%2F1", prefix="home", trust=own):
        url = f"mqtts://door:{password}@{HOST}:{mosquitto.port}/{prefix}"
        notifier.set_broker(url, Options(certificate=trust and trust.read_text()))
        notifier.try_broker()

    with mosquitto:
        connect()
        for wrong, told in (
            ({"trust": None}, "certificate verify failed"),
            ({"password": "wrong"}, "refused the connection: Not authorized"),
            ({"prefix": "other"}, "refused a message under other/"),
        ):
            with pytest.raises(DeliveryError, match=told):
                connect(**wrong)


@pytest.mark.parametrize(
    "url", ["http://u:hunter2@h", "mqtt://u:hunter2#@h", "mqtt://u:hunter2@h/a/+", "mqtt://"]
)
def test_a_bad_url_is_refused_and_not_echoed(url):
    with pytest.raises(InputError) as raised:
        Address.parse(url)
    assert "hunter2" not in str(raised.value)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
@example("a/b", "a+b")
@example("李", "王")
def test_any_name_makes_a_topic_of_its_own(one, other):
    assert re.fullmatch("[a-z0-9_-]+", slug(one))
    assert (slug(one) == slug(other)) == (one == other)
