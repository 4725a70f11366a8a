"""The files that a model needs, for `stillme models`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stillme.vision.liveness import liveness_weights
from stillme.vision.spec import ModelSpec
from stillme.vision.weights import DETECTOR, Weights, sha256_of


@dataclass(frozen=True)
class FileState:
    path: Path
    state: Literal["ready", "not fetched", "not supplied", "damaged"]
    origin: str


def model_state(spec: ModelSpec, *, cropped: bool = False) -> list[FileState]:
    """The state of each file, without using the network."""
    return [_state(weights) for weights in _needs(spec, cropped)]


def liveness_state() -> FileState:
    return _state(liveness_weights())


def fetch_model(spec: ModelSpec, *, cropped: bool = False) -> list[Path]:
    """Download what is missing and verify it all. A ModelError says what to do otherwise."""
    return [weights.checked() for weights in _needs(spec, cropped)]


def _needs(spec: ModelSpec, cropped: bool) -> list[Weights]:
    if spec.weights is None:
        return []
    return [spec.weights] if cropped else [DETECTOR, spec.weights]


def _state(weights: Weights) -> FileState:
    path = weights.path
    origin = f"huggingface.co/{weights.repository}" if weights.repository else weights.origin
    if not path.is_file():
        return FileState(path, "not fetched" if weights.repository else "not supplied", origin)
    intact = weights.sha256 is None or weights.sha256 == sha256_of(path)
    return FileState(path, "ready" if intact else "damaged", origin)
