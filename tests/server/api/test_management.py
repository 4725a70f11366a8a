"""People, corrections, settings, keys and custody: each route does what the library's call does."""

import io
import json
import zipfile

import pytest
from PIL import ImageEnhance

from stillme import Gallery
from tests.support.photos import encoded, portrait
from tests.support.servers import running


def ok(response):
    assert response.is_success, response.text
    return response.json()


def code(response):
    return response.status_code, response.json()["error"]["code"]


def test_people_are_added_paged_changed_and_merged(admin, crowd):
    entries = [{"name": name, "vector": crowd.vector(name).tolist()} for name in "abcde"]
    outcomes = ok(
        admin.post("/v1/enrolments", json={"entries": [*entries, {"name": "f", "photo": ""}]})
    )
    assert [bool(outcome["error"]) for outcome in outcomes] == [False] * 5 + [True]
    pages = [ok(admin.get("/v1/people", params={"limit": 3, "offset": n})) for n in (0, 3)]
    assert [(len(page["items"]), page["next"], page["total"]) for page in pages] == [
        (3, 3, 5),
        (2, None, 5),
    ]
    assert ok(admin.post("/v1/people", json={"name": "g", "details": {"desk": 4}}))["enrolled"] == 0
    assert code(admin.patch("/v1/people/g", json={"name": "A"})) == (409, "conflict")
    too_long = {"name": "h", "details": {"note": "x" * 20_000}}
    assert code(admin.patch("/v1/people/g", json=too_long)) == (413, "over_limit")
    changed = ok(admin.patch("/v1/people/g", json={"name": "h", "details": {"desk": 5}}))
    assert (changed["name"], changed["details"]) == ("h", {"desk": 5})
    assert ok(admin.post("/v1/people/a/merge", json={"into": "b"}))["enrolled"] == 2
    first, second = ok(admin.get("/v1/people/b/faces"))["items"]
    assert len(ok(admin.get(f"/v1/templates/{first['id']}"))["vector"]) == 128
    assert code(admin.get(f"/v1/templates/{first['id']}/crop")) == (404, "not_found")
    assert admin.delete(f"/v1/templates/{first['id']}").status_code == 204
    assert ok(admin.get("/v1/people/b/templates")) == [second]


def test_confirm_undo_reject_and_reset(served, admin, ada_and_bob, photo):
    def confirmed():
        sighting = served.gallery.verify("Ada", photo(7)).sighting
        path = f"/v1/sightings/{sighting}/confirm"
        assert code(admin.post(path, json={"name": "Ada"})) == (409, "somebody_else")
        return ok(admin.post(path, json={"name": "Ada", "force": True}))

    def origins():
        return [template["origin"] for template in ok(admin.get("/v1/people/Ada/templates"))]

    change = confirmed()
    assert origins() == ["enrolled", "confirmed"]
    crop = admin.get(f"/v1/templates/{change['learned'][0]['template']}/crop")
    assert (
        crop.content == admin.get(f"/v1/sightings/{change['learned'][0]['sighting']}/crop").content
    )
    assert crop.headers["content-type"] == "image/jpeg"
    assert ok(admin.post(f"/v1/history/{change['id']}/undo"))["undone"]
    assert code(admin.post(f"/v1/history/{change['id']}/undo")) == (409, "conflict")
    assert origins() == ["enrolled"]
    for way in ("sightings/{sighting}/reject", "templates/{template}/reject", "people/Ada/reset"):
        assert ok(admin.post("/v1/" + way.format(**confirmed()["learned"][0])))["dropped"]
        assert origins() == ["enrolled"]
    assert ok(admin.get("/v1/history?name=Ada&limit=1"))["items"][0]["kind"] == "reset"


def test_a_returning_stranger_is_enrolled_from_a_sighting(served, admin, ada_and_bob, crowd):
    crowd.visit(served.gallery, "Cy", "Di", times=3)
    first, second = ok(admin.get("/v1/unknowns"))
    assert ok(admin.post(f"/v1/sightings/{first[0]['id']}/enroll", json={"name": "New"}))["created"]
    dismissed = {"sightings": [sighting["id"] for sighting in first + second]}
    assert admin.post("/v1/dismiss", json=dismissed).status_code == 204
    assert ok(admin.get("/v1/unknowns")) == []
    assert ok(admin.get("/v1/benefit"))["sightings"] == 6
    assert ok(admin.post("/v1/purge")) == {"sightings": 6}


def test_review_only_holds_what_an_update_would_learn(served, admin, crowd):
    assert ok(admin.patch("/v1/settings", json={"review_only": True}))["review_only"]
    crowd.enroll(served.gallery, "Ada", "Bob")
    crowd.visit(served.gallery, "Ada", times=8)
    assert ok(admin.post("/v1/update?dry_run=true"))["id"] is None
    assert code(admin.post("/v1/update?dryrun=true")) == (422, "invalid")
    assert ok(admin.get("/v1/status"))["pending"] == 8
    held = ok(admin.post("/v1/update"))["held"]
    assert 0 < len(held) == len(ok(admin.get("/v1/review"))["items"])


@pytest.mark.parametrize(
    "change",
    [
        {"policy": "stillme.policies.frozen:Frozen"},
        {"policy": "self-update"},
        {"policy": "kmeans+far=x"},
        {"policy": None},
        {"scorer": "stillme.matching.scorers:NearestScorer"},
        {"model": "mine.toml"},
        {"max_templates": 0},
        {"threshold": "inf"},
        {"colour": "red"},
    ],
)
def test_a_bad_setting_changes_nothing(admin, change):
    before = ok(admin.get("/v1/settings"))
    assert admin.patch("/v1/settings", json=change).status_code == 422
    assert ok(admin.get("/v1/settings")) == before


def test_keys_are_made_listed_and_revoked(served, admin):
    made = ok(admin.post("/v1/keys", json={"name": "hall/1", "scope": "enrol"}))
    secret = made.pop("secret")
    assert ok(admin.get("/v1/keys")) == [made]
    assert set(made) == {
        "name",
        "scope",
        "may_vouch",
        "failures_per_hour",
        "created_at",
        "last_used_at",
        "share_of_rate",
    }
    with served.client(secret) as client:
        assert client.get("/v1/people").is_success
        assert ok(admin.get("/v1/keys"))[0]["last_used_at"]
        assert admin.delete("/v1/keys/hall%2F1").status_code == 204
        assert code(client.get("/v1/people")) == (401, "bad_key")


def test_a_gallery_moves_by_backup_export_and_reembed(admin, ada_and_bob, photo, tmp_path):
    (tmp_path / "copy.db").write_bytes(admin.get("/v1/backup").content)
    assert code(admin.get("/v1/people/Eve/export")) == (404, "unknown_person")
    with Gallery(tmp_path / "copy.db") as copy, running(copy) as server, server.client() as other:
        copy.forget("Ada", "Bob")
        for path in ("/v1/people/Bob/export", "/v1/export"):
            assert ok(other.post("/v1/import", content=admin.get(path).content)) == {"people": 1}
        assert ok(other.post("/v1/reembed", json={"model": "bsif"}))["faces"] == 2
        assert ok(other.post("/v1/verify?name=Ada", content=photo(1)))["accepted"]


def test_no_request_names_a_model_file(admin):
    with zipfile.ZipFile(io.BytesIO(admin.get("/v1/export").content)) as export:
        manifest = json.loads(export.read("manifest.json"))
    manifest["gallery"]["settings"]["model"] = "mine.toml"
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as export:
        export.writestr("manifest.json", json.dumps(manifest))
    for response in (
        admin.post("/v1/import", content=changed.getvalue()),
        admin.post("/v1/reembed", json={"model": "mine.toml"}),
    ):
        assert response.json()["error"]["message"].startswith("over HTTP the model is one of")
    message = admin.post("/v1/import", content=b"nonsense").json()["error"]["message"]
    assert message.startswith("the upload is not")


def test_errors_of_routing_have_the_same_shape(admin):
    assert code(admin.get("/v1/nothing")) == (404, "not_found")
    assert code(admin.put("/v1/people")) == (405, "method_not_allowed")
    assert code(admin.get("/v1/people?limit=0")) == (422, "invalid")
    assert code(admin.get(f"/v1/sightings/{10**30}")) == (404, "not_found")
    assert admin.get("/docs").status_code == 404


def test_objections_to_an_enrolment_are_fields_and_can_be_waived(admin, ada_and_bob, photo):
    dark = encoded(ImageEnhance.Brightness(portrait(3, 1, 224)).enhance(0.13))
    files = [("photos", ("dark.jpg", dark)), ("photos", ("bob.jpg", photo(2, 2)))]

    def enroll(**options):
        return admin.post("/v1/people/Cy/faces", files=files, params={"distinct": True} | options)

    error = enroll().json()["error"]
    assert "dark.jpg: " in error["message"] and "bob.jpg: it looks like Bob" in error["message"]
    assert {(1, "poor"), (2, "somebody else")} <= {
        (each["sample"], each["kind"]) for each in error["objections"]
    }
    assert enroll(waive="poor").status_code == 409
    assert enroll(waive="poor,somebody else").status_code == 201
