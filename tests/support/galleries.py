"""Synthetic people, and galleries in each database."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from stillme import Face, Gallery

START = datetime.now(UTC) - timedelta(days=20)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Crowd:
    """Any name has a face, whose vectors agree about as well as SFace's do on clean photos."""

    def __init__(self, seed=0, length=128):
        self._seed, self._length, self._rng = seed, length, np.random.default_rng(seed)
        self._visits = 0

    def vector(self, name, noise=0.6):
        identity = np.random.default_rng([self._seed, *name.encode()]).normal(size=self._length)
        return (identity + noise * self._rng.normal(size=self._length)).astype(np.float32)

    def face(self, name, noise=0.6):
        """With random bytes for a crop, which can be searched for in a file."""
        vector = self.vector(name, noise)
        return Face(vector, crop=np.random.default_rng(vector.view(np.uint32)).bytes(3000))

    def enroll(self, gallery, *names):
        for name in names:
            gallery.enroll(name, self.face(name))

    def visit(self, gallery, *names, times=1, **options):
        """Each name walks past the camera, some hours after the visit before."""
        return [
            gallery.identify(self.face(name), at=self.later(), **options)[0]
            for _ in range(times)
            for name in names
        ]

    def later(self):
        self._visits += 1
        return START + timedelta(hours=7 * self._visits)


def template_ids(gallery):
    return {name: [t.id for t in gallery.templates(name)] for name in gallery.names}


@pytest.fixture
def crowd():
    return Crowd()


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return str(tmp_path / "gallery.db")


@pytest.fixture
def gallery(location):
    with Gallery(location) as opened:
        yield opened
