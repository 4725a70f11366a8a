"""The calls that neither the SDK nor Double Take makes, and the scale of similarity."""

import base64
from math import inf
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from stillme.server.compreface.dialect import image_id, similarity

BASE = "/api/v1/recognition"
SCORES = st.floats(-50, 50, width=32)


@settings(derandomize=True, deadline=None, database=None)
@given(SCORES, SCORES, SCORES | st.sampled_from([inf, -inf]))
def test_similarity_keeps_the_order_and_the_decision(first, second, threshold):
    low, high = (similarity(s, threshold, s > threshold) for s in sorted((first, second)))
    assert 0 <= low <= high <= 1
    assert high >= 0.6 if max(first, second) > threshold else high < 0.4


def test_base64_paging_download_and_bulk_delete(served, admin, photo):
    def add(name, content):
        body = {"file": base64.b64encode(content).decode()}
        return admin.post(f"{BASE}/faces", params={"subject": name}, json=body).json()

    images = [add("Ada", photo(1)), add("Ada", photo(1, 3)), add("Bob", photo(2))]
    page = admin.get(f"{BASE}/faces?subject=ada&size=1&page=1").json()
    assert (page["faces"], page["total_pages"], page["total_elements"]) == ([images[1]], 2, 2)
    assert admin.get(f"{BASE}/faces?subject=Eve").json()["faces"] == []
    crop = admin.get(f"{BASE}/faces/{images[2]['image_id']}/img").content
    assert served.gallery.verify("Bob", crop, learn=False)
    ids = [images[2]["image_id"], str(uuid4()), images[2]["image_id"]]
    assert admin.post(f"{BASE}/faces/delete", json=ids).json() == [images[2]]
    assert admin.get(f"{BASE}/faces/{ids[0]}/img").content == b""
    assert admin.get(f"{BASE}/subjects/").json() == {"subjects": ["Ada", "Bob"]}
    assert admin.post(f"{BASE}/recognize", files={"photo": photo(1)}).json()["code"] == 34
    assert admin.post("/api/v1/detection/detect").json()["code"] == 0


def test_embeddings(served, admin, ada_and_bob, photo):
    stranger, ada = (served.gallery.faces(photo(n, 3))[0].vector.tolist() for n in (7, 1))
    body = {"embeddings": [stranger, ada]}
    found = admin.post(f"{BASE}/embeddings/recognize", json=body).json()["result"]
    assert [each["similarities"][0]["similarity"] >= 0.6 for each in found] == [False, True]
    image = image_id(served.gallery.templates("Ada")[0].id)
    compared = admin.post(f"{BASE}/embeddings/faces/{image}/verify", json=body).json()["result"]
    assert [each["embedding"] for each in compared] == [ada, stranger]
    wrong = admin.post(f"{BASE}/embeddings/recognize", json={"embeddings": [[1, 2]]})
    assert (wrong.status_code, wrong.json()["code"]) == (400, 37)


def test_a_learned_face_is_no_image_of_the_collection(served, admin, ada_and_bob, photo):
    sighting = served.gallery.verify("Ada", photo(1, 3)).sighting
    image = image_id(served.gallery.confirm(sighting, "Ada").learned[0].template)
    assert admin.get(f"{BASE}/faces/{image}/img").content == b""
    assert admin.delete(f"{BASE}/faces/{image}").json()["code"] == 44
