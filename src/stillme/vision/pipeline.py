"""The steps from a photo to its faces, with the models loaded."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from stillme.errors import InputError, ModelError, NoFaceError
from stillme.matching.threads import one_thread
from stillme.records import Face, Floats, Region
from stillme.vision.bsif import BsifEmbedder, load_filters
from stillme.vision.cpu import cores
from stillme.vision.crops import Cutout, box_in
from stillme.vision.detector import Detection
from stillme.vision.embedders import NetworkEmbedder
from stillme.vision.framing import frame
from stillme.vision.photos import Photo
from stillme.vision.quality import judge
from stillme.vision.search import TURNS, FaceSearch, Scope
from stillme.vision.spec import ModelSpec, Recipe
from stillme.vision.weights import DETECTOR, Weights

Embedder = Callable[[Floats], Floats]

_MOST_THREADS = 4  # by default; these networks are too small to gain from more


class Pipeline:
    def __init__(self, spec: ModelSpec, cropped: bool, threads: int | None) -> None:
        if spec.weights is None:
            raise ModelError(f"the model {spec.name} takes vectors, not photos")
        threads = threads or min(cores(), _MOST_THREADS)
        self._spec = spec
        self.search = None if cropped else _search(DETECTOR.checked(), threads)
        spec.weights.checked()
        self._embed = _embedder(spec.weights, spec.weights.checksum(), spec.recipe, threads)

    def locate(
        self,
        source: Any,
        limit: int | None = None,
        *,
        thorough: bool = True,
        turn: int = 0,
        other_turns: bool | None = None,
        region: Region | None = None,
    ) -> list[Cutout]:
        """The `limit` largest faces, largest first, each with the `turn` that it was found at.

        The photo is searched for faces that lie `turn` degrees clockwise: 0, 90, 180 or 270. With
        `other_turns`, which by default follows `thorough`, the other three are searched if that
        finds none. Without it, a face that shows up all the same is still turned upright.
        `thorough` adds the searches for very small faces and very tight crops. A face whose
        centre is outside `region` is left out.
        """
        if turn not in TURNS:
            raise InputError(f"a turn is 0, 90, 180 or 270 degrees, not {turn!r}")
        photo, size = Photo(source), self._spec.recipe.size
        if self.search is None:
            return [Cutout.whole(photo, size)]
        other_turns = thorough if other_turns is None else other_turns
        faces = self.search(photo, Scope(None if region else limit, thorough, turn, other_turns))
        return [
            Cutout.around(photo, found, size) for found in _within(region, photo, faces)[:limit]
        ]

    def follow(
        self, source: Any, faces: Sequence[Detection], region: Region | None
    ) -> list[Cutout]:
        """An earlier frame's faces, where they are now. It costs a close look each."""
        photo = Photo(source)
        near = _within(region, photo, self.search.near(photo, faces)) if self.search else []
        return [Cutout.around(photo, found, self._spec.recipe.size) for found in near]

    def describe(self, cutouts: Sequence[Cutout]) -> list[Face]:
        return [
            Face(
                vector,
                cutout.box,
                cutout.found.landmarks if cutout.found else None,
                cutout.found.confidence if cutout.found else 1.0,
                *judge(cutout),
                cutout.encode(),
                cutout.surroundings,
            )
            for cutout, vector in zip(cutouts, self.embed(cutouts), strict=True)
        ]

    @one_thread
    def embed(self, cutouts: Sequence[Cutout]) -> Floats:
        spec = self._spec
        if not cutouts:
            return np.zeros((0, spec.length or 0), np.float32)
        vectors = self._embed(np.stack([frame(c.picture, c.face, spec.recipe) for c in cutouts]))
        if spec.length not in (None, vectors.shape[1]):
            raise ModelError(
                f"the model {spec.name} gave {vectors.shape[1]} values, expected {spec.length}"
            )
        return vectors

    def restore(self, crop: bytes) -> Cutout:
        """A stored crop as this pipeline would have cut it, whichever kind made it."""
        cutout = Cutout.decode(crop)
        if (cutout.face is None) == (self.search is None):
            return cutout
        source = cutout.picture.crop(cutout.face_region())
        for found in self.locate(source, 1):
            return found
        raise NoFaceError("no face was found in a stored crop")


def _within(region: Region | None, photo: Photo, faces: list[Detection]) -> list[Detection]:
    return [f for f in faces if region is None or region.holds(box_in(photo, f), *photo.size)]


# Readers share compiled networks, so that a second gallery in a process costs nothing.
@lru_cache(maxsize=4)
def _search(_checked: Path, threads: int) -> FaceSearch:
    return FaceSearch(threads)


@lru_cache(maxsize=4)
def _embedder(weights: Weights, _checksum: str, recipe: Recipe, threads: int) -> Embedder:
    if recipe.kind == "bsif":
        return BsifEmbedder(load_filters(weights.checked()), recipe)
    return NetworkEmbedder(weights, recipe, threads)
