import pytest

from stillme import Gallery
from tests.support.command import records, refusal, run
from tests.support.servers import ADMIN_KEY, running


@pytest.fixture(scope="module")
def url(models, orl):
    """Our own CompreFace routes stand in for the other server."""
    with Gallery(":memory:", key="") as gallery, running(gallery) as server:
        gallery.enroll("Ada", orl(1, 1), orl(1, 3))
        gallery.add_person("Faceless")
        yield server.url


def test_a_dry_run_names_who_would_be_left_out_and_then_it_imports(url, place, orl, monkeypatch):
    monkeypatch.setenv("COMPREFACE_API_KEY", ADMIN_KEY)
    assert "enrol them again: Faceless" in run("import", "--compreface", url, "--dry-run").out
    assert not place.exists()
    assert [records("import", "--compreface", url)[-1]["added"] for _ in range(2)] == [2, 0]
    run("verify", "Ada", orl(1, 1))


def test_a_missing_or_wrong_key_leaves_no_gallery(url, place, monkeypatch):
    monkeypatch.delenv("COMPREFACE_API_KEY", raising=False)
    assert "COMPREFACE_API_KEY" in refusal("import", "--compreface", url)
    monkeypatch.setenv("COMPREFACE_API_KEY", "wrong")
    assert "the key" in refusal("import", "--compreface", url)
    assert not place.exists()
