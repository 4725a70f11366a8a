"""Cutting a face out as a model wants it."""

import numpy as np
from PIL import Image

from stillme.records import Floats
from stillme.vision.detector import Detection
from stillme.vision.spec import Recipe

# ArcFace's five landmarks in a picture of 112 px, as x + iy.
_ARCFACE = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j,
     70.7299 + 92.2041j]
)  # fmt: skip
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
        framed, lost = picture.resize(size, Image.Resampling.BILINEAR), 0.0
    else:
        a, b, x, c, d, y = _mapping(face or _presumed(*picture.size), recipe)
        # Past its edge a picture fades to black within a pixel, as in OpenCV.
        picture = picture.crop((-1, -1, picture.width + 1, picture.height + 1))
        mapping = (a, b, x + 1, c, d, y + 1)
        framed = picture.transform(size, Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)
        # Pillow's warp rounds down, which SFace notices. Pure black and white lose nothing.
        lost = 0.5
    if recipe.colour == "grey":
        return np.asarray(framed.convert("L").convert("RGB"), np.float32)
    pixels = np.asarray(framed, np.float32)
    pixels += np.minimum(pixels, lost)
    return np.minimum(pixels, 255, out=pixels)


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
    # The least-squares similarity is one complex factor. Pillow puts pixel centres at halves.
    centred = source - source.mean()
    turn = complex(np.vdot(centred, centred) / np.vdot(centred, target - target.mean()))
    shift = complex(source.mean() + (0.5 + 0.5j) - turn * (target.mean() + (0.5 + 0.5j)))
    return turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag
