import shutil

import numpy as np
import pytest

from tests.support.command import run


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch, models):
    """A working folder of the test's own, whose gallery does not exist yet."""
    for name in ("STILLME_KEY", "STILLME_NEW_KEY", "STILLME_POLICY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STILLME_GALLERY", str(tmp_path / "gallery.db"))
    return tmp_path / "gallery.db"


@pytest.fixture
def office(orl):
    """Ada and Bob, who are ORL's first two people."""
    run("enroll", "Ada", orl(1, 1))
    run("enroll", "Bob", orl(2, 1))


@pytest.fixture
def vector(crowd, tmp_path):
    """`vector(name)` is an .npy file with a new face of a synthetic person."""

    def write(name):
        path = tmp_path / f"{len(list(tmp_path.glob('*.npy')))}.npy"
        np.save(path, crowd.vector(name))
        return path

    return write


@pytest.fixture
def tree(orl, tmp_path):
    """`tree({"Ada/1.pgm": (1, 1), "notes.txt": b"..."})` is a folder with those files."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "tree" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            else:
                shutil.copy(orl(*content), path)
        return tmp_path / "tree"

    return write
