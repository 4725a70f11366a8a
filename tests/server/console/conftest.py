import pytest

from stillme import Gallery
from tests.server.console.operators import Operator
from tests.support.galleries import Crowd
from tests.support.servers import running


@pytest.fixture
def server(models, tmp_path):
    with Gallery(tmp_path / "gallery.db") as gallery, running(gallery) as served:
        yield served


@pytest.fixture
def gallery(server):
    return server.gallery


@pytest.fixture
def crowd():
    return Crowd()


@pytest.fixture
def operator(server):
    return Operator(server.url).logged_in(server.key)
