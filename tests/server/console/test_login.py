import re

import pytest

from stillme import Gallery
from stillme.server import console
from tests.server.console.operators import Operator, value_of, words
from tests.support.servers import client_for, running

PUBLIC = {"/console/login", "/console/static/{name}"}


def addresses(method, *, public=False):
    routes = [route for part in console._PARTS for route in part.routes.router.routes]
    return [
        re.sub(r"{.*?}", "1", route.path)
        for route in routes
        if method in route.methods and (public or route.path not in PUBLIC)
    ]


def test_every_route_needs_a_login(server, crowd):
    crowd.enroll(server.gallery, "Ada")
    with server.client() as client:  # an API key is not a login
        client.cookies.set("stillme_login", "made-up")
        for method in ("GET", "POST"):
            assert len(addresses(method)) > 10
            for address in addresses(method):
                response = client.request(method, address)
                assert response.status_code == 303, address
                assert response.headers["location"].startswith("/console/login")
    assert server.gallery.names == ["Ada"]


def test_every_change_needs_this_logins_token(server, operator, crowd):
    crowd.enroll(server.gallery, "Ada")
    other = Operator(server.url).logged_in(server.key)
    for address in addresses("POST", public=True):
        for token in ({}, {"csrf": other.token}, {"csrf": "é"}):
            response = operator.client.post(server.url + address, data=token | {"key": server.key})
            assert response.status_code == 403, address
            assert "another site" in words(response)
    assert server.gallery.names == ["Ada"]


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
def test_a_form_that_the_browser_calls_foreign_is_refused(operator, site):
    operator.client.headers["Sec-Fetch-Site"] = site
    assert operator.post("/update").status_code == 403


def test_only_an_admin_key_logs_in(server):
    visitor = Operator(server.url)
    lesser = [server.keyring.create(scope, scope)[1] for scope in ("device", "enrol")]
    for key in ["", "wrong-key", *lesser]:
        response = visitor.post("/login", key=key)
        assert response.status_code == 403
        assert "not an admin key" in words(response)
        assert not key or key not in response.text
    assert visitor.get("/people").url.path == "/console/login"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(server, scheme):
    visitor = Operator(server.url)
    response = visitor.client.post(
        "/login",
        data={"csrf": visitor.token, "key": server.key},
        headers={"X-Forwarded-Proto": scheme},
        follow_redirects=False,
    )
    cookie = response.headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict", "Path=/console"} <= set(cookie.split("; "))
    assert ("Secure" in cookie.split("; ")) == (scheme == "https")
    assert server.key not in cookie


def test_logging_in_leads_back_to_the_page_and_never_out_of_the_console(server):
    visitor = Operator(server.url)
    wanted = value_of(visitor.get("/people", q="a b"), "next")
    assert "with “a b”" in words(visitor.post("/login", key=server.key, next=wanted))
    for elsewhere in ("//localhost", "/../..//localhost", "%2e%2e//localhost", "\\\\localhost"):
        data = {"csrf": visitor.token, "key": server.key, "next": elsewhere}
        response = visitor.client.post("/login", data=data, follow_redirects=False)
        assert re.fullmatch(r"/console/(\?.*)?", response.headers["location"])


def test_logging_out_ends_the_login_on_the_server(server, operator):
    copy = client_for(server.url, cookies=dict(operator.client.cookies))
    assert copy.get("/console/people").status_code == 200
    assert "You are logged out" in words(operator.post("/logout"))
    assert copy.get("/console/people").status_code == 303


def test_a_form_from_one_server_is_taken_by_another(server, operator, crowd, tmp_path):
    crowd.enroll(server.gallery, "Ada")
    with Gallery(tmp_path / "gallery.db") as again, running(again) as second:
        operator.client.base_url = f"{second.url}/console"
        assert "Renamed" in words(operator.post("/people/1/rename", name="Grace"))
    assert server.gallery.names == ["Grace"]


def test_pages_and_crops_are_never_cached_and_allow_no_inline_code(operator, gallery, crowd):
    face = crowd.face("Ada")
    (template,) = gallery.enroll("Ada", face).faces
    crop = operator.get("/crop", template=template)
    assert crop.content == face.crop
    for response in (crop, *map(operator.get, ["/", "/login", "/people/1", "/people/9"])):
        assert response.headers["cache-control"] == "no-store"
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
