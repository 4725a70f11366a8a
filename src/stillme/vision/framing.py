"""Cutting a face out as a model wants it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillme.vision.detector import Detection
from stillme.vision.spec import Recipe

# ArcFace's five landmarks in a picture of 112 px, as x + iy.
_ARCFACE = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j,
     70.7299 + 92.2041j]
)  # fmt: skip
_EYES = np.array([0.29 + 0.34j, 0.71 + 0.34j])  # in a picture of side 1


def frame(picture: Image.Image, face: Detection | None, recipe: Recipe) -> NDArray[np.uint8]:
    """The face as size × size × RGB. With no detection, the whole picture is the face."""
    size = (recipe.size, recipe.size)
    if face is None:
        framed = picture.resize(size, Image.Resampling.BILINEAR)
    else:
        a, b, x, c, d, y = _mapping(face, recipe)
        # Past its edge a picture fades to black within a pixel, as in OpenCV.
        picture = picture.crop((-1, -1, picture.width + 1, picture.height + 1))
        mapping = (a, b, x + 1, c, d, y + 1)
        framed = picture.transform(size, Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)
    if recipe.colour == "grey":
        framed = framed.convert("L").convert("RGB")
    return np.asarray(framed)


def _mapping(face: Detection, recipe: Recipe) -> tuple[float, ...]:
    """The affine map from the framed picture back to the photo."""
    if recipe.framing in ("box", "square"):
        sides = face.sides
        if recipe.framing == "square":
            sides = np.full(2, sides.min())
        width, height = (sides + recipe.margin * sides.mean()).tolist()
        x, y = face.centre.tolist()
        return width / recipe.size, 0, x - width / 2, 0, height / recipe.size, y - height / 2
    target = (_EYES if recipe.framing == "eyes" else _ARCFACE / 112) * recipe.size
    source = face.landmarks[: len(target)] @ np.array([1, 1j])
    # The least-squares similarity is one complex factor. Pillow puts pixel centres at halves.
    centred = source - source.mean()
    turn = complex(np.vdot(centred, centred) / np.vdot(centred, target - target.mean()))
    shift = complex(source.mean() + (0.5 + 0.5j) - turn * (target.mean() + (0.5 + 0.5j)))
    return turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag
