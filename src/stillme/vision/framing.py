"""Aligning a face to a model's input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillme.records import Floats
from stillme.vision.detector import Detection
from stillme.vision.spec import Recipe

# ArcFace's five landmarks in a picture of 112 px, as x + iy.
_ARCFACE = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j,
     70.7299 + 92.2041j]
)  # fmt: skip
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_MIDDLE = 0.5 + 0.5j
_EYES = np.array([0.29 + 0.34j, 0.71 + 0.34j])  # in a picture of side 1
# The detector's mean landmarks on LFW, from the centre of a box of area 1.
_IN_BOX = ((-0.2, -0.15), (0.2, -0.15), (0, 0.08), (-0.17, 0.26), (0.17, 0.26))


def frame(picture: Image.Image, face: Detection | None, recipe: Recipe) -> Floats:
    """The face as size × size × RGB, from 0 to 255.

    With no detection, the whole picture is the face's box, unless it has the model's own size
    and so was framed already. A frame by the eyes, with no margin, is about as tight as a box.
    """
    size = (recipe.size, recipe.size)
    as_tight = recipe.framing == "eyes" and not recipe.margin
    if face is None and (picture.size == size or as_tight):
        pixels = np.asarray(picture.resize(size, Image.Resampling.BILINEAR), np.float32)
    else:
        mapping = _mapping(face or _presumed(*picture.size), recipe)
        # A black border fills a few of BSIF's bins, so that any two faces with one would match.
        pixels = _warp(picture, mapping, recipe.size, mirrored=recipe.kind == "bsif")
    if recipe.colour == "grey":
        pixels = np.rint((pixels * _LUMA).sum(axis=2, keepdims=True)).repeat(3, axis=2)
    return pixels


def _warp(picture: Image.Image, mapping: tuple[float, ...], size: int, mirrored: bool) -> Floats:
    """Bilinear. Pillow's warp truncates, which changes SFace's output.

    Past the picture's edge it is black, or `mirrored`.
    """
    a, b, x, c, d, y = mapping
    width, height = picture.size
    padded = picture.crop((-1, -1, width + 2, height + 2)).convert("RGBX")
    packed, stride = np.asarray(padded).view(np.uint32).ravel(), padded.width
    centres = np.arange(size, dtype=np.float32) + np.float32(0.5)
    across = _inside((a * centres + (b * centres + (x + 0.5))[:, None]).ravel(), width, mirrored)
    down = _inside((c * centres + (d * centres + (y + 0.5))[:, None]).ravel(), height, mirrored)
    column, row = across.astype(np.int32), down.astype(np.int32)
    across -= column
    down -= row
    corner = row * stride + column
    top, top_right, bottom, bottom_right = (
        np.ascontiguousarray(packed.take(corner + step).view(np.uint8).reshape(-1, 4).T[:3], "f4")
        for step in (0, 1, stride, stride + 1)
    )
    top += (top_right - top) * across
    bottom += (bottom_right - bottom) * across
    top += (bottom - top) * down
    return top.reshape(3, size, size).transpose(1, 2, 0)


def _inside(places: NDArray[Any], side: int, mirrored: bool) -> Floats:
    """The picture's own pixels lie at 1 to `side`, with a black one before and after them."""
    if mirrored:
        folded = side - abs((places - 1) % max(2 * side - 2, 1) - (side - 1))
        places = np.where((places < 1) | (places > side), folded, places)
    return places.clip(0, side + 1)


def _presumed(width: int, height: int) -> Detection:
    landmarks = np.array(_IN_BOX) * (width * height) ** 0.5 + (width / 2, height / 2)
    return Detection(np.vstack([(0, 0), (width, height), landmarks]).astype(np.float32), 1.0)


def _mapping(face: Detection, recipe: Recipe) -> tuple[float, ...]:
    """The affine map from the framed picture back to the photo."""
    if recipe.framing in ("box", "square"):
        sides = face.sides
        if recipe.framing == "square":
            sides = np.full(2, sides.min())
        width, height = (sides + recipe.margin * sides.mean()).tolist()
        x, y = face.centre.tolist()
        return width / recipe.size, 0, x - width / 2, 0, height / recipe.size, y - height / 2
    target = _EYES if recipe.framing == "eyes" else _ARCFACE / 112
    target = ((target - _MIDDLE) / (1 + recipe.margin) + _MIDDLE) * recipe.size
    source = face.landmarks[: len(target)] @ np.array([1, 1j])
    # The least-squares similarity is one complex factor. The map puts pixel centres at halves.
    centred = source - source.mean()
    turn = complex(np.vdot(centred, centred) / np.vdot(centred, target - target.mean()))
    shift = complex(source.mean() + (0.5 + 0.5j) - turn * (target.mean() + (0.5 + 0.5j)))
    return turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag
