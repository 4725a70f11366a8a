"""Faces already read from a set's photos, kept so that the next evaluation starts at once."""

import hashlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import BadZipFile
from zlib import error as BadCompression

import numpy as np

from stillme.records import Box, Face

Known = dict[str, Face | None]  # by the photo's stamp; None when it shows no face


def default_cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("stillme") / "evaluate"


def cache_file(folder: Path, dataset: Path, signature: str) -> Path:
    key = repr((str(dataset.resolve()), signature, version("stillme")))
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"


def stamp(photo: Path) -> str:
    """Changes when the photo does. Empty when it cannot be reached, which reading will explain."""
    try:
        status = photo.stat()
    except OSError, ValueError:
        return ""
    return f"{photo.resolve()}|{status.st_size}|{status.st_mtime_ns}"


def recall(file: Path) -> Known:
    """Nothing, when the file is missing or damaged."""
    try:
        with file.open("rb") as stream, np.load(stream) as saved:
            known: Known = dict.fromkeys(saved["faceless"].tolist())
            crops = np.split(saved["crops"], saved["crop_ends"])[:-1]
            columns = (saved[name].tolist() for name in ("stamps", "quality", "flaws", "boxes"))
            rows = zip(saved["vectors"], crops, *columns, strict=True)
            for vector, crop, key, quality, flaw, corners in rows:
                box = Box(*corners) if any(corners) else None
                known[key] = Face(
                    vector, box, quality=quality, flaw=flaw or None, crop=crop.tobytes()
                )
            return known
    except OSError, ValueError, KeyError, EOFError, BadZipFile, BadCompression:
        return {}


def remember(file: Path, known: Mapping[str, Face | None]) -> None:
    """Replace the file in one step, readable by its owner alone."""
    faces = {key: face for key, face in known.items() if face}
    crops = [face.crop or b"" for face in faces.values()]
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=file.parent, suffix=".part", delete=False) as draft:
        try:
            np.savez_compressed(
                draft,
                faceless=np.array([key for key in known if key not in faces], str),
                stamps=np.array(list(faces), str),
                vectors=np.array([face.vector for face in faces.values()], np.float32),
                quality=np.array([face.quality for face in faces.values()]),
                flaws=np.array([face.flaw or "" for face in faces.values()], str),
                boxes=np.array([face.box or (0, 0, 0, 0) for face in faces.values()], np.int64),
                crops=np.frombuffer(b"".join(crops), np.uint8),
                crop_ends=np.cumsum([len(crop) for crop in crops], dtype=np.int64),
            )
            draft.close()
            Path(draft.name).replace(file)
        finally:
            Path(draft.name).unlink(missing_ok=True)
