"""An .npz of vectors that were made elsewhere. Nothing in it is ever unpickled."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillme.errors import InputError, LimitError
from stillme.records import Floats
from stillme.vision.datasets.dataset import Dataset, group_labels, is_split_heading, one_spelling
from stillme.vision.datasets.ordering import Cell, read_order

MAX_ARRAY_BYTES = 10_000_000_000
_HEADINGS = {
    "vectors": ("vectors", "embeddings"),
    "person": ("person", "names", "people", "labels"),
    "order": ("order", "date"),
    "source": ("source", "sources"),
    "group": ("group", "groups"),
}


def read_vectors(path: Path, for_evaluation: bool) -> Dataset:
    arrays = _arrays(path, for_evaluation)
    vectors = arrays.pop("vectors")
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu" or not vectors.size:
        raise InputError(
            f"{path}: expected `vectors` to be numbers, a row for each face, "
            f"not {vectors.dtype} of shape {vectors.shape}"
        )
    for role, array in arrays.items():
        if array.shape != (len(vectors),):
            raise InputError(
                f"{path}: expected `{role}` to have one value for each of the "
                f"{len(vectors):,} vectors, not the shape {array.shape}"
            )
    order, dated = _order(path, arrays["order"]) if "order" in arrays else (None, False)
    with np.errstate(over="ignore"):  # it becomes infinite, and is refused as that
        vectors = vectors.astype(np.float32, copy=False)
    names = one_spelling(_texts(path, arrays["person"]))
    sources = _texts(path, arrays["source"]) if "source" in arrays else None
    groups = group_labels(_labels(path, arrays["group"])) if "group" in arrays else None
    splits = {name: _labels(path, arrays[name]) for name in filter(is_split_heading, arrays)}
    return Dataset(
        names, None, vectors, order, dated=dated, sources=sources, groups=groups, splits=splits
    )


def _arrays(path: Path, for_evaluation: bool) -> dict[str, NDArray[Any]]:
    roles = ["vectors", "person", "source", *["order", "group"] * for_evaluation]
    try:
        with zipfile.ZipFile(path) as archive:
            held = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
            arrays = {}
            for role in roles:
                if heading := next((name for name in _HEADINGS[role] if name in held), None):
                    arrays[role] = _array(path, archive, held[heading])
                elif role in ("vectors", "person"):
                    raise InputError(
                        f"{path} needs the arrays `vectors` and `person`, "
                        f"but has: {', '.join(held) or 'none'}"
                    )
            for name in filter(is_split_heading, held) if for_evaluation else ():
                arrays[name] = _array(path, archive, held[name])
            return arrays
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{path} holds pickled objects, which are never loaded: "
                "save text as np.array(names, dtype=str)"
            ) from None
        raise InputError(f"{path} is not an .npz file, or is damaged: {error}") from None
    except MemoryError:
        raise LimitError(f"{path} does not fit in memory: split it") from None


def _array(path: Path, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NDArray[Any]:
    if entry.file_size > MAX_ARRAY_BYTES:
        raise LimitError(
            f"{path} holds an array of {entry.file_size:,} bytes; the limit is {MAX_ARRAY_BYTES:,}"
        )
    with archive.open(entry) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _texts(path: Path, array: NDArray[Any]) -> list[str]:
    if array.dtype.kind == "S":
        return [text.decode(errors="surrogateescape") for text in array.tolist()]
    if array.dtype.kind not in "Uiu":
        raise InputError(f"{path}: expected text or whole numbers, not {array.dtype}")
    return list(map(str, array.tolist()))


def _labels(path: Path, array: NDArray[Any]) -> list[str]:
    """As `_texts`, but flags and decimals are labels too, and NaN is an empty cell."""
    if array.dtype.kind in "bf":
        return np.where(np.isnan(array), "", array.astype(str)).tolist()  # type: ignore[no-any-return]
    return _texts(path, array)


def _order(path: Path, array: NDArray[Any]) -> tuple[NDArray[np.float64] | None, bool]:
    if dated := array.dtype.kind == "M":
        array = (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if array.dtype.kind not in "fiu":
        texts = enumerate(_texts(path, array), 1)
        return read_order([Cell(f"{path}, row {row}", text.strip()) for row, text in texts])
    for row in np.flatnonzero(~np.isfinite(array)):
        raise InputError(f"{path}, row {row + 1} has no order or date, though other rows do")
    return array.astype(np.float64), dated


def read_vector(path: Path) -> Floats:
    """The one vector in an .npy file."""
    try:
        mapped = np.lib.format.open_memmap(path, "r")  # so that a huge file is refused unread
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an .npy file of numbers: {error}") from None
    if mapped.dtype.kind not in "fiu" or mapped.shape not in ((mapped.size,), (1, mapped.size)):
        raise InputError(
            f"{path}: expected one vector of numbers, not {mapped.dtype} of shape {mapped.shape}"
        )
    return np.asarray(mapped).ravel()
