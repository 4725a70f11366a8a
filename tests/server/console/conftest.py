import pytest
from playwright.sync_api import expect

from stillme import Gallery
from tests.server.console.browsers import AT_THE_WEBCAM, chromium, complaints_of, log_in
from tests.server.console.operators import Operator
from tests.support.galleries import Crowd
from tests.support.photos import encoded, portrait, scene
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


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webcam = tmp_path_factory.mktemp("webcam") / "frames.mjpeg"
    webcam.write_bytes(encoded(scene((640, 480), portrait(AT_THE_WEBCAM, 1, 320))))
    expect.set_options(timeout=30_000)
    with chromium(webcam) as launched:
        yield launched


@pytest.fixture
def page(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.complaints = complaints_of(page)
        log_in(page, server)
        yield page
    assert page.complaints == []
