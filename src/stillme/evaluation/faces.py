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
from stillme.evaluation.results import Reading, Unusable
from stillme.matching.vectors import unit
from stillme.records import Face, Floats, ImpostorTable, Integers
from stillme.vision import ModelSpec, grey_face
from stillme.vision.bulk import Progress, read_all
from stillme.vision.datasets import Dataset


@dataclass(frozen=True, repr=False)
class FaceSet:
    """One row for each usable sample."""

    reading: Reading
    person: Integers  # a place in `reading.names`
    order: NDArray[np.float64]  # all zero when the set has none
    sources: NDArray[np.str_]
    vectors: Floats  # normalised
    lengths: Floats
    quality: Floats
    table: ImpostorTable | None
    picture: Callable[[int], NDArray[np.uint8] | None] | None  # None for bare vectors


@dataclass(frozen=True)
class Loader:
    """`cache` is the folder that keeps faces between evaluations, or None to keep none."""

    path: Path
    dataset: Dataset = field(repr=False)
    cropped: bool = False
    cache: Path | None = None
    cluster: str | None = None

    def load(self, spec: ModelSpec, progress: Progress | None = None) -> FaceSet:
        dataset = self.dataset
        if dataset.vectors is None:
            found = self._read(spec, dataset.photos or [], progress)
        elif spec.length not in (None, length := dataset.vectors.shape[1]):
            raise ModelError(
                f"{spec.name} makes {spec.length} values, but {self.path} has {length}"
            )
        else:
            found = [*map(Face, dataset.vectors)]
        found = [_if_usable(face) for face in found]

        faces = {row: face for row, face in enumerate(found) if isinstance(face, Face)}
        unusable = [
            Unusable(dataset.label(r), f) for r, f in enumerate(found) if isinstance(f, str)
        ]
        if not faces:
            advice = "; if the photos are already tight crops, say so with --cropped"
            raise InputError(
                f"none of the {len(found):,} samples is usable; {': '.join(unusable[0])}"
                + advice * (dataset.photos is not None and not self.cropped)
            )
        names, person = np.unique([dataset.names[row] for row in faces], return_inverse=True)
        order = np.zeros(len(faces)) if dataset.order is None else dataset.order[list(faces)]
        raw = np.array([face.vector for face in faces.values()], np.float32)
        crops = [face.crop or b"" for face in faces.values()]
        checksum = hashlib.sha256(raw.data)
        checksum.update(person.tobytes() + order.tobytes())
        reading = Reading(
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
            np.array(dataset.sources or [""] * len(dataset))[list(faces)],
            unit(raw),
            lengths=np.sqrt(np.einsum("ij,ij->i", raw, raw)),
            quality=np.array([face.quality for face in faces.values()], np.float32),
            table=spec.table_for(self.cropped),
            picture=cache(lambda row: grey_face(crops[row])) if all(crops) else None,
        )

    def _read(
        self, spec: ModelSpec, photos: Sequence[Path], progress: Progress | None
    ) -> list[Face | str]:
        """Each photo's face, or why it has none."""
        if spec.weights is None:
            raise ModelError(f"{spec.name} cannot read photos: give its vectors as an .npz")
        file = self.cache and cache_file(self.cache, self.path, spec.signature(self.cropped))
        stamps, recalled = [*map(stamp, photos)], recall(file) if file else {}
        known: Known = {key: recalled[key] for key in stamps if key in recalled}
        new = [row for row, key in enumerate(stamps) if key not in known]
        errors: dict[int, str] = {}
        readings = read_all(
            spec,
            [photos[row] for row in new],
            cropped=self.cropped,
            cluster=self.cluster,
            progress=progress,
        )
        try:
            for row, reading in zip(new, readings, strict=True):
                if isinstance(reading, StillmeError):
                    errors[row] = str(reading)
                else:
                    known[stamps[row]] = _labelled_face(reading, photos[row])
        finally:  # so that an interrupted reading goes on where it stopped
            if file and known.keys() != recalled.keys():
                with suppress(OSError):  # a full disk costs the next run time, not this its result
                    remember(file, known)
        return [
            errors.get(row) or known[key] or "no face was found" for row, key in enumerate(stamps)
        ]


def _labelled_face(faces: list[Face], photo: Path) -> Face | None:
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
