"""One file of weights: where it is, and whether it is the right one."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from platformdirs import user_data_path

from stillme.errors import ModelError

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Weights:
    """A file by its name, or by its absolute path. The user supplies one with no `repository`."""

    file: str
    sha256: str | None = None
    repository: str | None = None  # on the Hugging Face hub
    origin: str = ""  # where its authors publish it
    int8: bool = False  # SFace's wide layers may run on bytes; the vectors stay comparable

    @property
    def path(self) -> Path:
        """Where the file is, or would be."""
        return models_folder() / self.file

    def checked(self) -> Path:
        """The path of the verified file, which is downloaded if need be."""
        if not self.path.is_file():
            self._download()
        self._verify(self.path, "Delete or replace it")
        return self.path

    def checksum(self) -> str:
        """What identifies these weights. Only a file that is not pinned has to be read."""
        return self.sha256 or sha256_of(self.checked())

    def _verify(self, path: Path, advice: str) -> None:
        if self.sha256 and (actual := sha256_of(path)) != self.sha256:
            raise ModelError(f"{path} has SHA-256 {actual}, expected {self.sha256}. {advice}.")

    def _download(self) -> None:
        if not self.repository:
            origin = f" It comes from {self.origin}." if self.origin else ""
            raise ModelError(f"the model file {self.path} is missing; put it there.{origin}")
        address = f"https://huggingface.co/{self.repository}/resolve/main/{self.file}"
        advice = f"Download {address} into {self.path.parent}"
        if os.environ.get("STILLME_MODELS"):
            raise ModelError(
                f"{self.file} is not in the folder that STILLME_MODELS names. "
                f"{advice}, or unset STILLME_MODELS to have it fetched"
            )
        advice += ", or into any folder that you then name in STILLME_MODELS"
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from tempfile import TemporaryDirectory

        from huggingface_hub import hf_hub_download

        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.path.parent) as folder:
                fetched = Path(hf_hub_download(self.repository, self.file, local_dir=folder))
                self._verify(fetched, advice)
                fetched.replace(self.path)
        except ModelError:
            raise
        except Exception as error:  # the hub's errors and its HTTP client's share no base
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise ModelError(f"cannot fetch {self.file} ({cause}). {advice}.") from error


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
