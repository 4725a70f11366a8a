"""A labelled set, read by one model."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError, ModelError, StillmeError
from stillme.evaluation.cache import Known, cache_file, recall, remember, stamp
from stillme.evaluation.results import ModelReading, Unusable
from stillme.matching.protocol import Columns
from stillme.matching.vectors import unit
from stillme.records import Face, Floats, ImpostorTable, Integers, Mask
from stillme.records.faces import LEARNABLE_QUALITY
from stillme.vision import ModelSpec, grey_face
from stillme.vision.bulk import Progress, read_all
from stillme.vision.datasets import Dataset

NO_GROUP = "(none)"


@dataclass(frozen=True, repr=False)
class FaceSet:
    """One row for each usable sample."""

    reading: ModelReading
    person: Integers  # a place in `reading.names`
    order: NDArray[np.float64]  # all zero when the set has none
    sources: NDArray[np.str_]
    vectors: Floats  # normalised
    lengths: Floats
    quality: Floats
    table: ImpostorTable | None
    picture: Callable[[int], NDArray[np.uint8] | None]  # gives None for bare vectors
    dataset: Dataset
    sample: Integers  # its row in the dataset
    groups: NDArray[np.str_] | None

    @property
    def learnable(self) -> Mask:
        return self.quality >= LEARNABLE_QUALITY

    def pool(self, vectors: Floats, times: NDArray[np.float64]) -> Columns:
        return Columns(np.arange(len(vectors)), vectors, self.lengths, self.quality, times)


@dataclass(frozen=True)
class Loader:
    """`cache` is the folder that keeps faces between evaluations, or None to keep none."""

    path: Path
    dataset: Dataset = field(repr=False)
    cropped: bool = False
    cache: Path | None = None
    cluster: str | None = None

    def load(self, spec: ModelSpec, progress: Progress | None = None) -> FaceSet:
        return self.collect(spec, list(enumerate(self.faces(spec, progress))))

    def faces(self, spec: ModelSpec, progress: Progress | None = None) -> list[Face | str]:
        """Each sample's face, or why it has none."""
        dataset = self.dataset
        if dataset.vectors is None:
            photos = dataset.photos or []
            found = self.read(spec, [*map(stamp, photos)], photos.__getitem__, progress)
        elif spec.length not in (None, length := dataset.vectors.shape[1]):
            raise ModelError(
                f"{spec.name} makes {spec.length} values, but {self.path} has {length}"
            )
        else:
            found = [*map(Face, dataset.vectors)]
        return [_if_usable(face) for face in found]

    def collect(self, spec: ModelSpec, found: list[tuple[int, Face | str]]) -> FaceSet:
        """From samples of the dataset, each with a face or the reason why it has none."""
        dataset, groups = self.dataset, self.dataset.groups
        rows = [row for row, face in found if isinstance(face, Face)]
        faces = [face for _, face in found if isinstance(face, Face)]
        unusable = [Unusable(dataset.label(r), f) for r, f in found if isinstance(f, str)]
        if not faces:
            advice = "; if the photos are already tight crops, say so with --cropped"
            raise InputError(
                f"none of the {len(found):,} samples is usable; {': '.join(unusable[0])}"
                + advice * (dataset.photos is not None and not self.cropped)
            )
        names, person = np.unique([dataset.names[row] for row in rows], return_inverse=True)
        order = np.zeros(len(faces)) if dataset.order is None else dataset.order[rows]
        raw = np.array([face.vector for face in faces], np.float32)
        crops = [face.crop or b"" for face in faces]
        checksum = hashlib.sha256(raw.data)
        checksum.update(person.tobytes() + order.tobytes())
        reading = ModelReading(
            spec.name,
            spec.signature(self.cropped),
            checksum.hexdigest()[:16],
            length=raw.shape[1],
            usable=len(raw),
            names=tuple(names.tolist()),
            unusable=tuple(unusable),
        )
        return FaceSet(
            reading,
            person,
            order,
            np.array(dataset.sources or [""] * len(dataset))[rows],
            unit(raw),
            lengths=np.sqrt(np.einsum("ij,ij->i", raw, raw)),
            quality=np.array([face.quality for face in faces], np.float32),
            table=spec.table_for(self.cropped),
            picture=cache(lambda row: grey_face(crops[row]) if crops[row] else None),
            dataset=dataset,
            sample=np.array(rows),
            groups=np.array([groups[row] or NO_GROUP for row in rows]) if groups else None,
        )

    def read(
        self,
        spec: ModelSpec,
        stamps: Sequence[str],
        photo_at: Callable[[int], Path | bytes],
        progress: Progress | None,
        variant: str = "",
    ) -> list[Face | str]:
        """Each photo's face, or why it has none. Each `variant` of a set has a cache of its own."""
        if spec.weights is None:
            raise ModelError(f"{spec.name} cannot read photos: give its vectors as an .npz")
        signature = spec.signature(self.cropped) + variant
        file = self.cache and cache_file(self.cache, self.path, signature)
        recalled = recall(file) if file else {}
        known: Known = {key: recalled[key] for key in stamps if key in recalled}
        photos = {row: photo_at(row) for row, key in enumerate(stamps) if key not in known}
        errors: dict[int, str] = {}
        readings = read_all(
            spec,
            list(photos.values()),
            cropped=self.cropped,
            cluster=self.cluster,
            progress=progress,
        )
        try:
            for row, reading in zip(photos, readings, strict=True):
                if isinstance(reading, StillmeError):
                    errors[row] = str(reading)
                else:
                    known[stamps[row]] = _labelled_face(reading, photos[row])
        finally:  # so that an interrupted reading goes on where it stopped
            if file and known.keys() != recalled.keys():
                with suppress(OSError):  # a full disk must not lose this run's result
                    remember(file, known)
        return [
            errors.get(row) or known[key] or "no face was found" for row, key in enumerate(stamps)
        ]


def _labelled_face(faces: list[Face], photo: Path | bytes) -> Face | None:
    """Of several, the one nearest the centre, as LFW labels them."""
    if len(faces) < 2:
        return next(iter(faces), None)
    from stillme.vision.photos import Photo

    picture, factor = Photo(photo).picture(shrink=8)
    corners = np.array([face.box for face in faces]).reshape(-1, 2, 2)
    offsets = corners.mean(1) - np.array(picture.size) * factor / 2
    return faces[int(np.square(offsets).sum(1).argmin())]


def _if_usable(face: Face | str) -> Face | str:
    if isinstance(face, Face) and not 0 < np.vdot(face.vector, face.vector) < np.inf:
        return "the vector has no direction, or values that are not finite"
    return face
