"""One file of weights: where it is, and whether it is the right one."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_data_path

from stillme.errors import ModelError
from stillme.vision import hub

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Weights:
    """A file by its name, or by its absolute path. The user supplies one with no `repository`."""

    file: str
    sha256: str | None = None
    repository: str | None = None  # on the Hugging Face hub
    origin: str = ""  # where its authors publish it
    int8: bool = False  # SFace's wide layers may run in int8; the vectors stay comparable

    @property
    def path(self) -> Path:
        """Where the file is, or would be."""
        return models_folder() / self.file

    def checked(self) -> Path:
        """The path of the verified file, which is downloaded if need be."""
        if not self.path.is_file():
            self._download()
        if mismatch := self._mismatch(self.path):
            raise ModelError(f"{self.path} {mismatch}. Delete or replace it.")
        return self.path

    def checksum(self) -> str:
        """What identifies these weights. Only a file that is not pinned has to be read."""
        return self.sha256 or sha256_of(self.checked())

    def _mismatch(self, path: Path) -> str | None:
        if self.sha256 and (actual := sha256_of(path)) != self.sha256:
            return f"has SHA-256 {actual}, expected {self.sha256}"
        return None

    def _download(self) -> None:
        if not self.repository:
            origin = f" It comes from {self.origin}." if self.origin else ""
            raise ModelError(f"the model file {self.path} is missing; put it there.{origin}")
        advice = f"Download {hub.address(self.repository, self.file)} into {self.path.parent}"
        if os.environ.get("STILLME_MODELS"):
            raise ModelError(
                f"{self.file} is not in the folder that STILLME_MODELS names. "
                f"{advice}, or unset STILLME_MODELS to have it fetched"
            )
        advice += ", or into any folder that you then name in STILLME_MODELS"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.path.parent) as folder:
                hub.download(self.repository, self.file, fetched := Path(folder, "partial"))
                if mismatch := self._mismatch(fetched):
                    raise ModelError(f"the download {mismatch}")
                fetched.replace(self.path)
        except (ModelError, OSError) as error:
            raise ModelError(f"cannot fetch {self.file}: {error}. {advice}.") from error


def models_folder() -> Path:
    named = os.environ.get("STILLME_MODELS")
    return Path(named).expanduser() if named else user_data_path("stillme") / "models"


def sha256_of(path: Path) -> str:
    try:
        status = path.stat()
        return _sha256(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


@lru_cache(maxsize=32)
def _sha256(path: Path, _size: int, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


DETECTOR = Weights(
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    "opencv/face_detection_yunet",
)
