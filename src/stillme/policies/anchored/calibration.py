"""How high strangers score at a site, measured with no labels."""

import numpy as np

from stillme.matching.anchored import discount_rivals
from stillme.matching.protocol import NOBODY
from stillme.matching.tails import Spread, deviations
from stillme.records import Floats, Integers

_FEWEST_BEYOND, _BEYOND_EACH = 30, 0.03  # scores past the quantile that is read: in all, a sighting
_LIGHTEST_TAIL = 0.9  # of the width that the bulk of the scores has


def impostor_spread(scores: Floats, own: Integers, rivalry: float) -> Spread:
    """From sightings × references, and the reference that each is known to show, or NOBODY.

    A sighting of nobody known loses its best score, which may be a match that went unnoticed.
    For a true stranger that was an impostor score too, so the tail is read that much further out.
    """
    count, people = scores.shape
    others = np.ones(scores.shape, bool)
    others[np.arange(count), np.where(own == NOBODY, scores.argmax(1), own)] = False
    rest = scores[others].reshape(count, people - 1)
    bulk = Spread.of_scores(rest, count)
    discount_rivals(rest, bulk, rivalry)

    beyond = min(max(_BEYOND_EACH * count, _FEWEST_BEYOND), 0.05 * rest.size)
    rates, strangers = np.geomspace(1e-7, 0.5, 200), (own == NOBODY).mean()
    lost = strangers * (1 - (1 - rates) ** people)
    expected = count * (rates * (people - 1 + strangers) - lost)
    rate = float(np.interp(beyond, expected, rates))
    reached = float(np.quantile(rest, 1 - beyond / rest.size))
    width = (reached - bulk.centre) / deviations(min(rate, 0.3))
    return Spread(bulk.centre, max(width, _LIGHTEST_TAIL * bulk.width), count)
