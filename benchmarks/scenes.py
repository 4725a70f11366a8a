"""Camera-like pictures with a known number of faces, made from a folder of LFW photos."""

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

from tests.support.photos import scene

_HEAD = (55, 35, 195, 215)  # where LFW has its labelled person's head
_FACE_SHARE = 0.68  # of the head's height


def heads(folder, count, face_size):
    """One head each of `count` people, scaled so that the face is about `face_size` high."""
    paths = [min(person.glob("*.jpg")) for person in sorted(folder.iterdir()) if person.is_dir()]
    height = round(face_size / _FACE_SHARE)
    size = (round(height * 7 / 9), height)
    return [Image.open(path).resize(size, box=_HEAD) for path in paths[:count]]


def background(size):
    return Image.fromarray(load_sample_image("china.jpg")).resize(size)


def with_noise(picture, seed=0):
    """A sensor's noise, without which a JPEG is smaller and quicker to decode than a real one."""
    noise = np.random.default_rng(seed).integers(-4, 5, (*picture.size[::-1], 1), np.int16)
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def photo(folder, size, faces, face_size):
    return with_noise(scene(size, *heads(folder, faces, face_size), background=background(size)))
