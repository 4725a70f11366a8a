from tests.support.command import records, refusal, run


def test_status_gives_the_threshold_in_force_and_its_evidence(vector):
    run("enroll", "Ada", vector("Ada"))
    (match,) = records("verify", "Ada", vector("Ada"))
    (status,) = records("status")
    assert (status["people"], status["pending"]) == (1, 1)
    assert status["verify"]["value"] == match["threshold"]
    assert status["verify"]["evidence"] in run("status").out


def test_config_shows_and_changes_settings(vector):
    run("enroll", "Ada", vector("Ada"))
    changed = records("config", "threshold=0.99", "keep-crops=off")
    assert changed == [{"threshold": 0.99, "keep_crops": False}]
    run("verify", "Ada", vector("Ada"), code=1)
    run("config", "threshold", "none")
    run("verify", "Ada", vector("Ada"))
    assert run("config", "keep_crops").out == "false\n"
    assert "stillme reembed" in refusal("config", "model", "bsif")


def test_what_config_prints_can_be_typed_back(vector):
    run("enroll", "Ada", vector("Ada"), "--set", "false_accept_rate=1e-6")
    before = records("config")
    rows = run("config").out.splitlines()[1:]
    assert records("config", *("=".join(row.split()) for row in rows)) == before
