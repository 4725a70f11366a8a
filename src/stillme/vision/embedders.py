"""Framed faces to vectors, by a network."""

import platform
from functools import partial

import numpy as np

from stillme.errors import ModelError
from stillme.records import Floats
from stillme.vision.graphs import embedder_graph
from stillme.vision.runtime import Network, last_line
from stillme.vision.spec import Recipe
from stillme.vision.weights import Weights


class NetworkEmbedder:
    def __init__(self, weights: Weights, recipe: Recipe, threads: int) -> None:
        self._recipe, self._path = recipe, weights.checked()
        int8 = weights.int8 and platform.machine().lower() in ("x86_64", "amd64")
        ways = (True, False) if int8 else (False,)  # a CPU without AVX2 lacks some byte kernels
        builds = [partial(embedder_graph, self._path, recipe, way) for way in ways]
        self._network = Network(f"{weights.checksum()} {recipe} {int8}", builds, threads)

    def __call__(self, faces: Floats) -> Floats:
        batch = network_input(faces, self._recipe)
        try:
            return np.stack([self._network(face[None])[0].ravel() for face in batch])
        except RuntimeError as error:
            raise ModelError(f"cannot run {self._path}: {last_line(error)}") from error


def network_input(faces: Floats, recipe: Recipe) -> Floats:
    """From faces × height × width × RGB."""
    ordered = faces[..., ::-1] if recipe.colour == "bgr" else faces
    batch = np.array(ordered.transpose(0, 3, 1, 2), np.float32, order="C")
    if recipe.standardise:
        batch -= batch.mean(axis=(1, 2, 3), keepdims=True)
        batch /= np.maximum(batch.std(axis=(1, 2, 3), keepdims=True), batch[0].size ** -0.5)
    batch -= np.array(recipe.mean, np.float32)[:, None, None]
    batch /= np.array(recipe.deviation, np.float32)[:, None, None]
    return batch if recipe.layout == "nchw" else np.ascontiguousarray(batch.transpose(0, 2, 3, 1))
