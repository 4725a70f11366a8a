from contextlib import contextmanager

import pytest

from stillme import Gallery
from stillme.notify import courier
from stillme.notify import notifier as notifier_module
from stillme.notify.notifier import Notifier
from stillme.server.workers import running
from tests.support.receivers import Hook, Mosquitto


@pytest.fixture
def home(tmp_path, crowd):
    with Gallery(tmp_path / "gallery.db") as gallery:
        crowd.enroll(gallery, "Ada", "Bo")
        yield gallery


@pytest.fixture
def notifying(monkeypatch):
    monkeypatch.setattr(courier, "_FIRST_RETRY", 0.05)
    monkeypatch.setattr(courier, "_POLL_EVERY", 0.02)
    monkeypatch.setattr(notifier_module, "_LOOK_EVERY", 0.1)

    @contextmanager
    def started(gallery, mqtt_url=None):
        with running([notifier := Notifier(gallery, mqtt_url)]):
            yield notifier

    return started


@pytest.fixture
def hook():
    with Hook() as started:
        yield started


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as started:
        yield started
