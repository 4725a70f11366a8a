import pytest

from stillme.vision.orl import orl_photo
from tests.support.assets import default_models


@pytest.fixture(scope="session")
def models():
    """The folder of test models, named in STILLME_MODELS for this process and its children."""
    folder = default_models()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STILLME_MODELS", str(folder))
        patch.setenv("XDG_CACHE_HOME", str(folder.parent))  # compiled networks
        patch.delenv("STILLME_LIVENESS_MODEL", raising=False)
        yield folder


@pytest.fixture(scope="session")
def orl():
    """`orl(person, photo)` is the path of an ORL face: 40 people, 10 photos each, from 1."""
    return orl_photo


@pytest.fixture
def taught(gallery, crowd):
    crowd.enroll(gallery, "Ada", "Bo")
    crowd.visit(gallery, "Ada", "Bo", times=6)
    assert gallery.update().learned
    return gallery
