from concurrent.futures import ThreadPoolExecutor

from stillme import Gallery
from tests.support.servers import running, wait_until


def test_a_full_queue_is_refused_while_the_workers_are_still_busy(tmp_path, crowd):
    body = {"vector": crowd.vector("Ada").tolist()}
    with (
        Gallery(tmp_path / "gallery.db") as gallery,
        running(gallery, workers=1, queue=2) as server,
    ):
        crowd.enroll(gallery, "Ada")
        pool = server.app.state.service.pool
        with server.client() as client, ThreadPoolExecutor(3) as senders:
            with gallery._db.store.write():  # the worker waits for its turn to store a sighting
                sent = [senders.submit(client.post, "/v1/identify", json=body) for _ in range(3)]
                wait_until(lambda: pool.jobs == 3, "the queue to fill")
                refused = client.post("/v1/identify", json=body)
                assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
                assert refused.json()["error"]["code"] == "overloaded"
                assert client.get("/healthz").is_success
                assert client.get("/v1/people").is_success
            assert [each.result().status_code for each in sent] == [200] * 3
            assert client.post("/v1/identify", json=body).is_success
