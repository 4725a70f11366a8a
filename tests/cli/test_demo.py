import threading
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, HTTPServer

from stillme.cli import demo
from stillme.jobs.demo import choose_model
from tests.support.command import Guarded, run


def assert_learning_helped(result):
    def rates(measure):
        shares = (result[when][measure] for when in ("before", "after"))
        return [share["cases"] / share["out_of"] for share in shares]

    for measure in ("members_refused", "members_not_named", "members_refused_at_equal_rate"):
        before, after = rates(measure)
        assert after < before, measure
    assert rates("false_claims_accepted")[1] <= 0.003
    assert 1 < result["after"]["templates_a_person"] <= 6
    assert result["impostors_learned"]["cases"] <= 0.02 * result["impostors_learned"]["out_of"]


def test_the_demo_shows_a_gain_on_the_default_model(place, monkeypatch):
    results, show = [], demo._show
    monkeypatch.setattr(demo, "_show", lambda result: (results.append(result), show(result)))
    out = run("demo").out
    assert "Model sface, policy anchored" in out
    assert f"({results[0].after.members_refused.cases} of 180)" in out
    assert "stillme enroll" in out
    assert_learning_helped(asdict(results[0]))
    assert not place.exists()


def test_without_the_default_model_it_says_so_and_shows_a_gain_on_bsif(tmp_path):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        child = Guarded(tmp_path, allows="127.0.0.1", HF_ENDPOINT=address, STILLME_MODELS="")
        ran = child.run("demo", "--json")
        hub.shutdown()
    assert "Running on BSIF" in ran.err
    assert child.blocked == []
    assert ran.lines[0]["model"]["name"] == "bsif"
    assert_learning_helped(ran.lines[0])


def test_a_download_that_hangs_is_not_waited_for(monkeypatch):
    finished = threading.Event()
    monkeypatch.setattr("stillme.jobs.demo.model.fetch_model", lambda _: finished.wait())
    chosen = choose_model(patience=0.01)
    finished.set()
    assert (chosen.name, chosen.cropped) == ("bsif", True)
    assert "did not arrive" in chosen.fell_back_because
