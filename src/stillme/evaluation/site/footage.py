"""A set's photos, and frames of them from a simulated camera."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from stillme.evaluation.cache import stamp
from stillme.evaluation.camera import CAMERAS, film, head_and_shoulders
from stillme.evaluation.faces import FaceSet, Loader
from stillme.records import Box, Face, Mask
from stillme.vision import ModelSpec
from stillme.vision.bulk import Progress

LEAST_PHOTOS = 7  # of a member or the regular
TAKES = 2  # frames made of each photo of such people; one is enough for a passer-by


@dataclass(frozen=True, repr=False)
class Footage:
    """Faces that share a `sample` come from one photo. With no camera, a photo is its own frame."""

    faces: FaceSet
    is_photo: Mask
    is_frame: Mask
    camera: str
    faceless: int = 0  # frames in which no face was found; they are left out


def shoot(
    loader: Loader,
    spec: ModelSpec,
    found: list[Face | str],
    camera: str,
    progress: Progress | None = None,
) -> Footage:
    """`found` has each photo's face. The frames are the same for every seed."""
    from stillme.vision.photos import Photo

    clean = [(sample, face) for sample, face in enumerate(found) if isinstance(face, Face)]
    photos, settings = loader.dataset.photos, CAMERAS[camera]
    if photos is None or not settings:
        every = np.ones(len(clean), bool)
        return Footage(loader.collect(spec, [*clean]), every, every, "none")
    names = loader.dataset.names
    counts = Counter(names[sample] for sample, _ in clean)
    takes = [
        (sample, face, sample * TAKES + take)
        for sample, face in clean
        for take in range(TAKES if counts[names[sample]] >= LEAST_PHOTOS else 1)
    ]

    def frame(row: int) -> bytes:
        sample, face, number = takes[row]
        picture, factor = Photo(photos[sample]).picture()
        box = None if loader.cropped else face.box
        part, share = head_and_shoulders(picture, box and Box(*(v // factor for v in box)))
        setting = settings[number % len(settings)]
        return film(part, setting, share, np.random.default_rng(number))[0]

    stamps = [f"{stamp(photos[sample])}|{number}" for sample, _, number in takes]
    filmed = loader.read(spec, stamps, frame, progress, variant=repr(settings))
    frames = [(take[0], face) for take, face in zip(takes, filmed, strict=True)]
    faces = loader.collect(spec, [*clean, *frames])
    is_photo = np.arange(len(faces.person)) < len(clean)
    return Footage(faces, is_photo, ~is_photo, camera, len(faces.reading.unusable))
