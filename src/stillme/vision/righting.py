"""Correcting the roll of a proposed face.

The detector often fires on a tilted or inverted face, with landmarks as if it were upright. So the
roll filters propose rolls, and the detector is run again at each. Its confidence is highest when
the face is upright.
"""

from math import log

import numpy as np

from stillme.records import Floats
from stillme.vision.close_look import CloseLook, picture_for
from stillme.vision.detector import Detection
from stillme.vision.photos import Photo
from stillme.vision.roll import ROLLS, roll_chances
from stillme.vision.tuning import (
    ACCEPTED_ROLLED,
    BEYOND_DOUBT,
    CONVINCING,
    PLAUSIBLE,
    POSSIBLE,
    ROLL_WEIGHT,
    SAME_ROLL,
    SLIGHT_ROLL,
    SURELY_UPRIGHT,
)

_TRIES = 3  # close looks at other rolls


def righted(close: CloseLook, photo: Photo, face: Detection) -> Detection:
    """An accepted face, at another roll if it is clearly detected better there."""
    if face.confidence >= SURELY_UPRIGHT:
        return face
    chances = _chances(photo, face)
    sure = face.confidence >= BEYOND_DOUBT
    as_it_lies = chances @ (_apart(face.roll) <= SLIGHT_ROLL)
    if as_it_lies >= (PLAUSIBLE if sure else CONVINCING):
        return face
    merit = _merit(face, chances)
    if as_it_lies >= PLAUSIBLE:  # it is not tilted, then, but may still be inverted
        chances *= _apart(face.roll) > 90
    if not sure:  # always try 180°, since inverted faces are the detector's usual mistake
        chances[_apart(face.roll + 180).argmin()] += POSSIBLE
    return _best_roll(close, photo, face, chances, POSSIBLE, merit) or face


def rescued(close: CloseLook, photo: Photo, proposal: Detection, least: float) -> Detection | None:
    """A rejected proposal, retried at rolls whose probability is at least `least`."""
    return _best_roll(close, photo, proposal, _chances(photo, proposal), least, ACCEPTED_ROLLED)


def _best_roll(
    close: CloseLook, photo: Photo, near: Detection, chances: Floats, least: float, to_beat: float
) -> Detection | None:
    best, tried = None, [near.roll]
    for _ in range(_TRIES):
        untried = np.all([_apart(roll) > SLIGHT_ROLL for roll in tried], axis=0)
        roll = float(ROLLS[(chances * untried).argmax()])
        if _chance(chances * untried, roll) < least:
            break
        # A photo on its side is then cut without resampling, and gives the upright one's vector.
        quarter = 90 * round(roll / 90)
        tried.append(roll := quarter if abs(roll - quarter) <= SAME_ROLL else roll)
        if (seen := close.at_face(photo, near, roll)) is None:
            continue
        own = _chances(photo, seen)
        if (merit := _merit(seen, own)) > to_beat:
            best, to_beat, near, chances = seen, merit, seen, own  # its box is the better one
            if _chance(own, roll) >= PLAUSIBLE:
                break
    return best


def _chances(photo: Photo, face: Detection) -> Floats:
    picture, factor = picture_for(photo, face)
    return roll_chances(picture, face.mapped(1 / factor))


def _apart(roll: float) -> Floats:
    return np.abs((ROLLS - roll + 180) % 360 - 180)


def _chance(chances: Floats, roll: float) -> float:
    return float(chances @ (_apart(roll) <= SAME_ROLL))


def _merit(face: Detection, chances: Floats) -> float:
    return face.confidence + ROLL_WEIGHT * log(_chance(chances, face.roll) + 1e-3)
