"""Binarised statistical image features (Kannala and Rahtu 2012) of a band-passed face."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stillme.errors import ModelError
from stillme.records import Floats, Integers
from stillme.vision.spec import Recipe

_SIGMAS = (1.0, 2.0)  # of the difference of Gaussians
_MOST_FILTERS = 12


class BsifEmbedder:
    def __init__(self, filters: Floats, recipe: Recipe) -> None:
        self._filters = filters
        self._bins = 2 ** len(filters)
        self._blurs = [_blur_matrix(recipe.size, sigma) for sigma in _SIGMAS]
        block = np.arange(recipe.size) * recipe.grid // recipe.size
        self._first_bin = (block[:, None] * recipe.grid + block) * self._bins
        self._length = recipe.grid**2 * self._bins

    def __call__(self, faces: Floats) -> Floats:
        """The blocks' histograms of codes, joined row by row. The faces are grey."""
        return np.stack([self._histograms(np.ascontiguousarray(face[..., 0])) for face in faces])

    def _histograms(self, grey: Floats) -> Floats:
        narrow, wide = (blur @ grey @ blur.T for blur in self._blurs)
        bins = codes(narrow - wide, self._filters) + self._first_bin
        return np.bincount(bins.ravel(), minlength=self._length).astype(np.float32)


def codes(picture: Floats, filters: Floats) -> Integers:
    """One bit a filter at each pixel, the first filter highest; the picture wraps around."""
    count, side, _ = filters.shape
    windows = sliding_window_view(np.pad(picture, side // 2, "wrap"), picture.shape)
    responses = filters.reshape(count, -1) @ windows.reshape(side * side, -1)
    bits = 2 ** np.arange(count - 1, -1, -1, dtype=np.float32)
    return np.asarray(bits @ (responses > 0), np.int64).reshape(picture.shape)


def load_filters(path: Path) -> Floats:
    """Filters × side × side, from a `.npy` or the authors' `.mat`; both hold filters last."""
    try:
        if path.suffix.lower() == ".mat":
            from scipy.io import loadmat

            stored = loadmat(path)["ICAtextureFilters"]
        else:
            stored = np.load(path, allow_pickle=False)
        filters = np.ascontiguousarray(stored.transpose(2, 0, 1), np.float32)
    except Exception as error:  # the readers' errors share no base
        raise ModelError(f"{path} holds no BSIF filters (ICAtextureFilters): {error}") from error
    count, height, width = filters.shape
    if height != width or width % 2 == 0 or not 0 < count <= _MOST_FILTERS:
        raise ModelError(
            f"{path} must hold up to {_MOST_FILTERS} square filters of odd side, not {stored.shape}"
        )
    return filters


def _blur_matrix(size: int, sigma: float) -> Floats:
    """A Gaussian blur along one axis, with the edge pixel repeated."""
    taps = np.arange(-round(4 * sigma), round(4 * sigma) + 1)
    weights = np.exp(-(taps**2) / (2 * sigma**2))
    rows = np.arange(size)[:, None]
    matrix = np.zeros((size, size), np.float32)
    np.add.at(matrix, (rows, (rows + taps).clip(0, size - 1)), weights / weights.sum())
    return matrix
