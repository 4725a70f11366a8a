from functools import cache

import pytest

from stillme import Gallery
from tests.support.liveness import stand_in_model
from tests.support.photos import encoded, portrait
from tests.support.servers import running


@pytest.fixture(scope="session")
def photo():
    """`photo(person, number)` is a JPEG of an ORL face."""
    return cache(lambda person, number=1: encoded(portrait(person, number, 224)))


@pytest.fixture(scope="module")
def shared_server(models, tmp_path_factory):
    """It ends with its file, or its threads would follow the clock that other tests move."""
    location = tmp_path_factory.mktemp("served") / "gallery.db"
    with Gallery(location, threads=1) as gallery, running(gallery) as server:
        yield server


@pytest.fixture
def served(shared_server):
    """A running server, whose gallery is emptied after each test."""
    gallery, keyring = shared_server.gallery, shared_server.keyring
    settings = gallery.settings
    yield shared_server
    if names := [person.name for person in gallery.people()]:
        gallery.forget(*names)
    gallery.purge()
    gallery.configure(event_days=0)
    gallery.configure(**vars(settings))
    for source in gallery.sources():
        if source.stored:
            gallery.remove_source(source.name)
    for receiver in gallery.receivers():
        gallery.remove_receiver(receiver.name)
    for key in keyring.keys():  # noqa: SIM118
        keyring.revoke(key.name)


@pytest.fixture
def liveness_model(tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", str(stand_in_model(tmp_path)))


@pytest.fixture
def admin(served):
    with served.client() as client:
        yield client


@pytest.fixture
def ada_and_bob(served, photo):
    served.gallery.enroll("Ada", photo(1))
    served.gallery.enroll("Bob", photo(2))
