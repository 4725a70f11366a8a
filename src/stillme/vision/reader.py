"""The public face reader. It loads the models at the first photo."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError, StillmeError
from stillme.records import Face, Floats, Region
from stillme.vision.spec import ModelSpec, Recipe

if TYPE_CHECKING:
    from stillme.vision.pipeline import Pipeline

_CHUNK = 32  # photos whose faces are held and embedded together
_GREY_FACE = Recipe(framing="eyes", size=100, colour="grey")


class FaceReader:
    """Makes faces of photos. Safe to share between threads.

    Unless `threads` is given, a photo uses several cores, or one while another photo is being read.
    """

    def __init__(self, spec: ModelSpec, *, cropped: bool = False, threads: int | None = None):
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        self.spec, self.cropped, self.threads = spec, cropped, threads
        self._pipelines: dict[int | None, Pipeline] = {}
        self._lock, self._reading = threading.RLock(), 0

    @property
    def pipeline(self) -> Pipeline:
        """The separate steps, for callers that do not embed every face they find."""
        return self._pipeline_with(self.threads)

    def _pipeline_with(self, threads: int | None) -> Pipeline:
        with self._lock:
            if threads not in self._pipelines:
                from stillme.vision.pipeline import Pipeline

                self._pipelines[threads] = Pipeline(self.spec, self.cropped, threads)
            return self._pipelines[threads]

    def read(
        self, photo: Any, *, limit: int | None = None, region: Region | None = None
    ) -> list[Face]:
        """The `limit` largest faces in a path, encoded bytes, a PIL image or an RGB array."""
        with self._lock:
            pipeline = self._pipeline_with(self.threads or (1 if self._reading else None))
            self._reading += 1
        try:
            return pipeline.describe(pipeline.locate(photo, limit, region=region))
        finally:
            with self._lock:
                self._reading -= 1

    def read_many(
        self, photos: Iterable[Any], *, limit: int | None = None
    ) -> list[list[Face] | StillmeError]:
        """As `read`, with a bad photo's error in place of its faces. A ModelError is raised.

        To spare memory the faces have no `surroundings`, so their liveness cannot be judged.
        """
        results: list[list[Face] | StillmeError] = []
        waiting: list[tuple[list[Face], Any]] = []

        def flush() -> None:
            if waiting:
                described = self.pipeline.describe([cutout for _, cutout in waiting])
                for (faces, _), face in zip(waiting, described, strict=True):
                    faces.append(replace(face, surroundings=None))
                waiting.clear()

        for photo in photos:
            faces: list[Face] = []
            try:
                waiting += [(faces, cutout) for cutout in self.pipeline.locate(photo, limit)]
                results.append(faces)
            except InputError as error:
                results.append(error)
            if len(waiting) >= _CHUNK:
                flush()
        flush()
        return results

    def embed_crops(self, crops: Sequence[bytes]) -> Floats:
        """One vector for each `Face.crop`, whichever model the face was first read with."""
        pipeline = self.pipeline
        chunks = [crops[start : start + _CHUNK] for start in range(0, len(crops) or 1, _CHUNK)]
        return np.concatenate([pipeline.embed([*map(pipeline.restore, part)]) for part in chunks])


def grey_face(crop: bytes) -> NDArray[np.uint8]:
    """A `Face.crop` as a grey picture of 100 × 100, aligned by the eyes."""
    from stillme.vision.crops import Cutout
    from stillme.vision.framing import frame

    cutout = Cutout.decode(crop)
    return frame(cutout.picture, cutout.face, _GREY_FACE)[..., 0].astype(np.uint8)
