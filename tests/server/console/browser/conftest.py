"""These tests share a server, and each file a browser."""

import re

import pytest

from stillme.server.console.request import LOGIN_COOKIE
from tests.server.console.browsers import complaints_of, find_chromium

_REFUSAL = re.compile("status of (404|409|422)")  # the browser logs these; tests read the page


@pytest.fixture
def server(served):
    return served


@pytest.fixture
def page(request, server):
    if not find_chromium():
        pytest.skip("Chromium is not on PATH")
    with request.getfixturevalue("browser").new_context() as context:
        login = {"name": LOGIN_COOKIE, "value": server.keyring.log_in(server.key)}
        context.add_cookies([login | {"domain": "127.0.0.1", "path": "/console"}])
        page = context.new_page()
        complaints = complaints_of(page)
        page.goto(f"{server.url}/console/people")
        yield page
    assert [each for each in complaints if not _REFUSAL.search(each)] == []


@pytest.fixture
def waiting(gallery, crowd):
    """The ids of the faces that Review only holds, by name."""
    gallery.configure(review_only=True)
    crowd.enroll(gallery, "Ada", "Ben")
    crowd.visit(gallery, "Ada", "Ben", times=3)
    gallery.update()
    return {held.held_for: held.id for held in gallery.review()}
