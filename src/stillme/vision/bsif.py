"""Binarised statistical image features (Kannala and Rahtu 2012) of a band-passed face.

A code is made of signs, and the sign of a response near zero depends on BLAS's order of
summation, which varies with the CPU and the thread count. So all operands are integers, scaled to
keep each sum under 2**53, where float64 is exact in any order.
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from stillme.errors import ModelError
from stillme.records import Floats, Integers
from stillme.vision.spec import Recipe

_SIGMAS = (1.0, 2.0)  # of the difference of Gaussians
_MOST_FILTERS = 12
_STRIP = 5  # rows coded at once, so that their windows stay in the CPU's cache
_BLUR_BITS = 22  # 8 for a pixel, and this many for each axis
_BAND_BITS = 16  # kept of the band-passed picture's fractions
_FILTER_BITS = 28  # of a filter's absolute sum

Exact = NDArray[np.float64]


class BsifEmbedder:
    def __init__(self, filters: Floats, recipe: Recipe) -> None:
        self._filters = _whole(filters)
        self._bins = 2 ** len(filters)
        self._blurs = [_blur_matrix(recipe.size, sigma) for sigma in _SIGMAS]
        block = np.arange(recipe.size) * recipe.grid // recipe.size
        self._first_bin = (block[:, None] * recipe.grid + block) * self._bins
        self._length = recipe.grid**2 * self._bins

    def __call__(self, faces: Floats) -> Floats:
        """The blocks' histograms of codes, joined row by row. The faces are grey."""
        return np.stack([self._histograms(face[..., 0].astype(np.float64)) for face in faces])

    def _histograms(self, grey: Exact) -> Floats:
        narrow, wide = (blur @ grey @ blur.T for blur in self._blurs)
        band = np.rint((narrow - wide) * 2.0 ** (_BAND_BITS - 2 * _BLUR_BITS))
        bins = codes(band, self._filters) + self._first_bin
        return np.bincount(bins.ravel(), minlength=self._length).astype(np.float32)


def codes(picture: Exact, filters: Exact) -> Integers:
    """One bit a filter at each pixel, the first filter highest; the picture wraps around."""
    count, side, _ = filters.shape
    windows = sliding_window_view(np.pad(picture, side // 2, "wrap"), picture.shape)
    rows, bits = filters.reshape(count, -1), 2 ** np.arange(count - 1, -1, -1, dtype=np.float32)
    strips = (windows[:, :, top : top + _STRIP] for top in range(0, len(picture), _STRIP))
    coded = [bits @ (rows @ strip.reshape(side * side, -1) > 0) for strip in strips]
    return np.concatenate(coded).astype(np.int64).reshape(picture.shape)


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


def _whole(filters: Floats) -> Exact:
    _, bits = np.frexp(np.abs(filters).sum(axis=(1, 2), dtype=np.float64, keepdims=True))
    whole: Exact = np.rint(np.ldexp(filters.astype(np.float64), _FILTER_BITS - bits))
    return whole


def _blur_matrix(size: int, sigma: float) -> Exact:
    """A Gaussian blur along one axis, with the edge pixel repeated, times 2**_BLUR_BITS."""
    taps = np.arange(-round(4 * sigma), round(4 * sigma) + 1)
    weights = np.exp(-(taps**2) / (2 * sigma**2))
    weights = np.rint(weights / weights.sum() * 2**_BLUR_BITS)
    weights[taps == 0] += 2**_BLUR_BITS - weights.sum()  # so that a flat area gives exactly zero
    rows = np.arange(size)[:, None]
    matrix = np.zeros((size, size))
    np.add.at(matrix, (rows, (rows + taps).clip(0, size - 1)), weights)
    return matrix
