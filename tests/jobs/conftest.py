import pytest

from stillme import Gallery
from tests.support.liveness import stand_in_model
from tests.support.videos import ADA, BO


@pytest.fixture
def home(models, orl, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", str(stand_in_model(tmp_path)))
    with Gallery(tmp_path / "home.db", threads=1) as gallery:
        gallery.enroll("Ada", orl(ADA, 1))
        gallery.enroll("Bo", orl(BO, 1))
        yield gallery
