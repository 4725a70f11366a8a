"""Many photos or crops at once, on every core or on a Dask cluster, with the same code."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from stillme.errors import LimitError, ModelError, PhotoError, StillmeError
from stillme.records import Face, Floats
from stillme.vision.catalogue import find_model
from stillme.vision.files import fetch_model
from stillme.vision.limits import MAX_BYTES
from stillme.vision.reader import FaceReader
from stillme.vision.spec import ModelSpec
from stillme.vision.workers import Workers

Progress = Callable[[int, int], None]  # done, total
Reading = list[Face] | StillmeError

_BATCH = 16
_BATCH_BYTES = 32_000_000  # on their way to a cluster


def read_all(
    spec: ModelSpec,
    photos: Sequence[Any],
    *,
    cropped: bool = False,
    limit: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Reading]:
    """Each photo's `limit` largest faces, or its error, in order. A ModelError is raised.

    Only a few batches a core are in memory at a time. A cluster's workers are sent the files'
    bytes, so they need stillme and the model, but no shared disk.
    """
    if not photos:
        return
    batches = _batches(photos) if cluster is None else _packed(photos)
    work = partial(_read, _Model.of(spec, cropped, cluster), limit)
    done = 0
    with closing(Workers(cluster)) as workers:
        for readings in workers.map(work, batches):
            yield from readings
            done += len(readings)
            if progress is not None:
                progress(done, len(photos))


def embed_all(
    spec: ModelSpec, crops: Sequence[bytes], *, cropped: bool = False, workers: Workers
) -> Floats:
    """As `FaceReader.embed_crops`. The caller keeps `workers`, as it calls many times."""
    work = partial(_embed, _Model.of(spec, cropped, workers.cluster))
    parts = list(workers.map(work, _batches(crops)))
    return np.concatenate(parts) if parts else np.zeros((0, spec.length or 0), np.float32)


@dataclass(frozen=True)
class _Model:
    """A remote worker finds the model by name, and checks its signature."""

    spec: ModelSpec | str
    cropped: bool
    signature: str

    @classmethod
    def of(cls, spec: ModelSpec, cropped: bool, cluster: str | None) -> _Model:
        if cluster is None:
            fetch_model(spec, cropped=cropped)  # once, and not by every thread
        return cls(spec if cluster is None else spec.name, cropped, spec.signature(cropped))

    def reader(self) -> FaceReader:
        spec = find_model(self.spec) if isinstance(self.spec, str) else self.spec
        if (theirs := spec.signature(self.cropped)) != self.signature:
            raise ModelError(f"a worker's {spec.name} is {theirs}, not {self.signature}")
        return FaceReader(spec, cropped=self.cropped, threads=1)


@dataclass(frozen=True)
class _Parcel:
    """A file's content, to be sent to a worker."""

    name: str
    content: bytes | StillmeError


def _read(model: _Model, limit: int | None, batch: Sequence[Any]) -> list[Reading]:
    contents = [photo.content if isinstance(photo, _Parcel) else photo for photo in batch]
    readable = [content for content in contents if not isinstance(content, StillmeError)]
    readings = iter(model.reader().read_many(readable, limit=limit))
    return [
        content if isinstance(content, StillmeError) else _named(next(readings), photo)
        for photo, content in zip(batch, contents, strict=True)
    ]


def _named(reading: Reading, photo: Any) -> Reading:
    if isinstance(reading, list):
        return reading
    message = str(reading)
    if isinstance(photo, _Parcel):
        message = message.replace("the photo", photo.name, 1)
    return type(reading)(message)  # a new error, whose traceback keeps no picture alive


def _embed(model: _Model, crops: Sequence[bytes]) -> Floats:
    return model.reader().embed_crops(crops)


def _batches(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Smaller when there are few, so that every core gets some."""
    size = min(_BATCH, 1 + len(items) // 16)
    return (items[start : start + size] for start in range(0, len(items), size))


def _packed(photos: Sequence[Any]) -> Iterator[Sequence[Any]]:
    for batch in _batches(photos):
        parcels: list[Any] = []
        weight = 0
        for photo in batch:
            if weight > _BATCH_BYTES:
                yield parcels
                parcels, weight = [], 0
            if isinstance(photo, str | os.PathLike):
                photo = _Parcel(os.fspath(photo), _content(Path(photo)))
                weight += len(photo.content) if isinstance(photo.content, bytes) else 0
            parcels.append(photo)
        yield parcels


def _content(path: Path) -> bytes | StillmeError:
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            return LimitError(f"{path} has {size:,} bytes; the limit is {MAX_BYTES:,}")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        return PhotoError(f"cannot read {path}: {getattr(error, 'strerror', error)}")
