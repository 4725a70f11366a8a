import pytest

from stillme.vision import FaceReader, find_model


@pytest.fixture(scope="session")
def reader(models):
    return FaceReader(find_model("sface"), threads=1)
