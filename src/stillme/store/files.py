"""Files of faces that have no name until they are whole, so that a kill leaves nothing behind."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from stillme.errors import ConflictError, StorageError

File = str | os.PathLike[str] | IO[bytes]  # a path, or an open binary file


@contextmanager
def new_file(target: File) -> Iterator[IO[bytes]]:
    """Private, and found at its path only once it is whole. An open file is used as it is."""
    try:
        if not isinstance(target, str | os.PathLike):
            yield target
            target.flush()
            return
        if os.path.lexists(path := Path(target)):
            raise ConflictError(f"{path} already exists; choose another name or remove it")
        with _nameless(path.parent) as file:
            yield file
            try:
                _link(file, path)
            except FileExistsError:
                raise
            except OSError:
                _copy(file, path)
    except OSError as error:
        where = target if isinstance(target, str | os.PathLike) else "the file"
        raise StorageError(f"cannot write {where}: {error.strerror}") from None


def _nameless(folder: Path) -> IO[bytes]:
    with suppress(AttributeError, OSError):  # TemporaryFile's could never be given a name
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "rb+")
    return tempfile.TemporaryFile(dir=folder)


def _link(file: IO[bytes], path: Path) -> None:
    _sync(file)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.link(f"/proc/self/fd/{file.fileno()}", path.name, dst_dir_fd=folder)
    finally:
        os.close(folder)


def _copy(file: IO[bytes], path: Path) -> None:
    """Where an open file cannot be linked. A kill during the copy leaves a partial file there."""
    (partial := path.with_name(f"{path.name}.partial")).unlink(missing_ok=True)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
            _sync(copy)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)


def _sync(file: IO[bytes]) -> None:
    file.flush()
    if sys.platform == "darwin":  # where fsync stops at the drive's cache
        import fcntl

        fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
    os.fsync(file.fileno())
