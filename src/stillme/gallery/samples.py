"""Turning what callers pass into faces, times and ids."""

import os
import time
from collections.abc import Sequence
from datetime import datetime
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError, LimitError, NotFoundError, VectorError
from stillme.records import Face, Floats, Region, Visit
from stillme.store.schema import LARGEST_ID
from stillme.vision import FaceReader

if TYPE_CHECKING:
    from PIL.Image import Image

type Photo = str | os.PathLike[str] | bytes | Image | NDArray[Any]
type Sample = Photo | Sequence[float] | Face | Sequence[Face] | Visit
MAX_LENGTH = 65_536  # values in a vector
_LAST_MOMENT = 253_402_214_400  # the last day that a datetime can hold


def is_photo(sample: Sample) -> bool:
    if isinstance(sample, Visit):
        return any(map(is_photo, sample.frames))
    if isinstance(sample, np.ndarray):
        return sample.ndim > 2 or (sample.ndim == 2 and sample.dtype.kind != "f")
    return not isinstance(sample, Face | list | tuple)


def split_vectors(sample: Sample) -> list[Sample]:
    """A matrix of floats is a sample for each row."""
    rows = isinstance(sample, np.ndarray) and sample.ndim == 2 and not is_photo(sample)
    return list(np.asarray(sample)) if rows else [sample]


def faces_in(
    sample: Sample, reader: FaceReader, limit: int | None = None, region: Region | None = None
) -> list[Face]:
    """`region` bears only on a photo, since a face does not know the size of its picture."""
    if isinstance(sample, Face):
        return [sample]
    if isinstance(sample, Visit):
        raise InputError("a visit is for `verify`, `identify` and `scores`; give its frames here")
    if isinstance(sample, list | tuple) and all(isinstance(face, Face) for face in sample):
        return list(sample[:limit])
    if is_photo(sample):
        return reader.read(sample, limit=limit, region=region)
    try:
        vector = np.asarray(sample, np.float64)
    except TypeError, ValueError, OverflowError:
        raise VectorError(
            "a vector must be a flat list of numbers; several photos of one person make a Visit"
        ) from None
    return [Face(vector[0] if vector.ndim == 2 and len(vector) == 1 else vector)]  # type: ignore[arg-type]


def frames_in(visit: Visit, reader: FaceReader, region: Region | None = None) -> list[Face]:
    """The largest face of each frame that shows one."""
    found: list[Face] = []
    for number, frame in enumerate(visit.frames, 1):
        try:
            found += faces_in(frame, reader, 1, region)
        except InputError as error:
            raise error.about(number, f"sample {number}") from None
    return found


def normalised(vector: NDArray[Any], expected: int | None) -> tuple[Floats, float]:
    """A checked unit vector, and its length before."""
    if vector.ndim != 1 or len(vector) != (expected or max(len(vector), 2)):
        size = " × ".join(map(str, vector.shape))
        raise VectorError(f"expected a vector of {expected or 'two or more'} values, not {size}")
    if len(vector) > MAX_LENGTH:
        raise LimitError(f"a vector has {len(vector):,} values; the limit is {MAX_LENGTH:,}")
    wide = vector.astype(np.float64, copy=False)
    length = float(np.sqrt(np.vdot(wide, wide)))
    if not length < 1e30:
        raise VectorError("expected a vector of finite values, not one with NaN or infinity")
    if length < 1e-30:
        raise VectorError("expected a vector with a direction, not all zeros")
    return (wide / length).astype(np.float32), length


def seconds_or_none(at: datetime | None, what: str) -> float | None:
    return None if at is None else seconds(at, what)


def seconds(at: datetime | None, what: str = "at") -> float:
    if at is None:
        return time.time()
    if not isinstance(at, datetime) or at.utcoffset() is None:
        raise InputError(f"`{what}` must be a datetime with a time zone, not {at!r}")
    if not 0 <= at.timestamp() <= _LAST_MOMENT:
        raise InputError(f"`{what}` must be between the years 1970 and 9999, not {at.year}")
    return at.timestamp()


def checked_id(value: object, what: str) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise InputError(f"a {what} is named by its id, not by {value!r}")
    if not 0 < int(value) <= LARGEST_ID:
        raise NotFoundError(f"there is no {what} {value}")
    return int(value)


def checked_counts(*counts: int | None) -> None:
    """Limits, offsets and cursors."""
    for count in counts:
        if count is not None and not 0 <= count <= LARGEST_ID:
            raise InputError(f"expected a count from 0 to {LARGEST_ID}, not {count}")
