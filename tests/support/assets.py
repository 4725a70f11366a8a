"""Where the tests find their models."""

from pathlib import Path

from scripts.fetch_test_assets import DEFAULT_MODELS, FACENET, MODELS, fetch


def default_models() -> Path:
    """The folder with the detector and SFace, which are fetched if they are not there."""
    fetch(DEFAULT_MODELS, MODELS)
    return MODELS


def facenet_model() -> Path:
    fetch(FACENET, MODELS)
    return MODELS / "facenet.pb"
