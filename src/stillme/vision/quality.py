"""A face's quality for enrolling and learning, independent of the model."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from stillme.records import Floats
from stillme.vision.crops import Cutout
from stillme.vision.detector import Detection
from stillme.vision.tuning import QUALITY_LEVELS, USUAL_DETAIL

_SIDE = 32  # pixels at which a face is measured
_GRADES = (0.0, 0.5, 1.0)
_FLAWS = {
    "size": "too small",
    "light": "too dark",
    "sharpness": "too blurred",
    "steadiness": "too blurred",
    "frontality": "not facing the camera",
}
_DIRECTIONS = np.radians(np.arange(0, 180, 15))
_COS, _SIN = np.cos(_DIRECTIONS), np.sin(_DIRECTIONS)
_SLOPES = np.stack([_COS, _SIN], axis=1)  # from the derivatives x and y to each direction's
_BENDS = np.stack([_COS**2, 2 * _COS * _SIN, _SIN**2], axis=1)  # likewise from xx, xy and yy
_USUAL = USUAL_DETAIL[0] + (USUAL_DETAIL[1] - USUAL_DETAIL[0]) * _SIN**3


class Measures(NamedTuple):
    size: float  # the longer side of the box, in pixels of the photo
    light: float  # the grey level that a tenth of the face exceeds, so that skin tone counts little
    sharpness: float  # fine detail against coarse, which contrast does not change
    steadiness: float  # the same in the direction that has least, which motion takes away
    frontality: float  # 1 less the nose's distance from the midline, in distances between the eyes


class Grade(NamedTuple):
    quality: float
    flaw: str | None


def judge(cutout: Cutout) -> Grade:
    """The grade of the face's worst measure. It is under 0.5 exactly when there is a flaw."""
    grades = [
        (float(np.interp(value, QUALITY_LEVELS[name], _GRADES)), _FLAWS[name])
        for name, value in measure(cutout)._asdict().items()
    ]
    # A small or dark face looks blurred too, so the first flaw is the cause.
    flaw = next((flaw for grade, flaw in grades if grade < _GRADES[1]), None)
    return Grade(min(grades)[0], flaw)


def measure(cutout: Cutout) -> Measures:
    middle = cutout.picture.crop(cutout.face_region(0.75)).convert("L")
    grey = np.asarray(middle.resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    bright = grey.size * 9 // 10
    box = cutout.box
    return Measures(
        max(box.right - box.left, box.bottom - box.top),
        float(np.partition(grey.ravel(), bright)[bright]),
        _sharpness(grey),
        _steadiness(grey),
        _frontality(cutout.face) if cutout.face else 1.0,
    )


def _sharpness(grey: Floats) -> float:
    across, down = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    fine = grey[1:-1, 2:] + grey[1:-1, :-2] + grey[2:, 1:-1] + grey[:-2, 1:-1]
    fine -= 4 * grey[1:-1, 1:-1]
    coarse = np.vdot(across, across) + np.vdot(down, down)
    return float(np.sqrt(np.vdot(fine, fine) / (coarse + 1)))


def _steadiness(grey: Floats) -> float:
    """Second derivatives against first along each direction, as a share of a sharp face's."""
    smooth = grey[1:] + grey[:-1]  # against sensor noise, which is detail in every direction
    x, y = _derivatives(smooth[:, 1:] + smooth[:, :-1])
    (xx, xy), (_, yy) = _derivatives(x), _derivatives(y)
    coarse, fine = 4 * _energy(_SLOPES, x, y) + 1, _energy(_BENDS, xx, xy, yy) + 1e-6
    detail = np.sqrt(fine / np.sqrt(coarse * coarse.mean())) / _USUAL
    # A soft lens takes detail from every direction alike, and does less harm.
    return float(detail.min() * np.sqrt(detail.min() / detail.max()))


def _derivatives(values: Floats) -> tuple[Floats, Floats]:
    """Across and down, both at the corners between pixels, so that diagonals are as exact."""
    falling, rising = values[1:, 1:] - values[:-1, :-1], values[:-1, 1:] - values[1:, :-1]
    return falling + rising, falling - rising


def _energy(mixtures: Floats, *parts: Floats) -> Floats:
    """The mean square of each mixture of the parts."""
    flat = np.array(parts, float).reshape(len(parts), -1)
    energy: Floats = (mixtures @ (flat @ flat.T) * mixtures).sum(axis=1) / flat.shape[1]
    return energy


def _frontality(face: Detection) -> float:
    eye, other_eye, nose, mouth, other_corner = (complex(*at) for at in face.landmarks.tolist())
    brow, lips = (eye + other_eye) / 2, (mouth + other_corner) / 2
    aside = ((nose - brow) * (lips - brow).conjugate()).imag
    return 1 - abs(aside) / (abs(lips - brow) * abs(other_eye - eye) + 1e-6)
