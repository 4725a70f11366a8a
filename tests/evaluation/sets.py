"""Synthetic labelled sets."""

import numpy as np

from stillme.evaluation.faces import Loader
from stillme.vision import find_model
from stillme.vision.datasets import read_dataset


def write_set(path, people=8, photos=14, length=128, noise=0.9, passers=5, names=None, **arrays):
    """`people` with many photos, whose `order` is shuffled, and `passers` with one."""
    rng = np.random.default_rng(0)
    person = np.append(np.repeat(np.arange(people), photos), people + np.arange(passers))
    vectors = rng.normal(size=(people + passers, length))[person]
    vectors += noise * rng.normal(size=vectors.shape)
    names = np.array(names or [f"person {n:02}" for n in range(people + passers)])
    order = rng.permutation(len(person))
    np.savez(path, vectors=vectors, person=names[person], order=order, **arrays)
    return path


def load(path, model="external:test"):
    return Loader(path, read_dataset(path)).load(find_model(model))
