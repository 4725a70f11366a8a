import io

import pytest
from PIL import Image

from tests.support.servers import wait_until
from tests.support.videos import Camera, clip


def test_a_source_is_added_changed_and_removed_and_its_password_never_shown(served, admin):
    served.keyring.create("kiosk", "device")
    new = {"name": "a/b", "url": "rtsp://admin:hunter2@127.0.0.1/x", "enabled": False}
    added = admin.post("/v1/sources", json=new)
    assert (added.status_code, added.json()["liveness"]) == (201, "check")
    assert admin.post("/v1/sources", json=new).status_code == 409
    changed = admin.patch("/v1/sources/a%2Fb", json={"region": [0, 0, 0.5, 1]}).json()
    assert (changed["region"], changed["enabled"]) == ([0, 0, 0.5, 1], False)
    assert [source["name"] for source in admin.get("/v1/sources").json()] == ["a/b", "kiosk"]
    assert all("hunter2" not in admin.get(f"/v1/{path}").text for path in ("sources", "audit"))
    assert admin.delete("/v1/sources/a%2Fb").status_code == 204
    assert admin.patch("/v1/sources/a%2Fb", json={}).status_code == 404


@pytest.mark.parametrize("scheme", ["", "file://", "concat:", "subfile://"])
def test_only_a_network_stream_can_be_added_or_tested(admin, tmp_path, scheme):
    url = f"{scheme}{tmp_path}/video.mp4"
    for path, body in (("sources", {"name": "a", "url": url}), ("camera-test", {"url": url})):
        assert "must start with" in admin.post(f"/v1/{path}", json=body).json()["error"]["message"]


def test_a_camera_is_tested_and_then_watched_without_a_restart(admin, liveness_model):
    def state():
        return admin.get("/v1/sources/porch").json()["state"]

    with Camera(clip(1), clip(4)) as camera:
        url = f"rtsp://127.0.0.1:{camera.port}/"
        frame = admin.post("/v1/camera-test", json={"url": url}).content
        assert Image.open(io.BytesIO(frame)).size == (480, 320)
        admin.post("/v1/sources", json={"name": "porch", "url": url})
        wait_until(lambda: (state() or {}).get("connected"), "the camera")
        admin.patch("/v1/sources/porch", json={"enabled": False})
        assert state() is None


def test_a_source_that_is_off_refuses_its_key(served, admin, ada_and_bob, photo):
    with served.client(served.keyring.create("door", "device")[1]) as door:
        admin.patch("/v1/sources/door", json={"enabled": False})
        assert door.post("/v1/identify", content=photo(1)).json()["error"]["code"] == "source_off"
