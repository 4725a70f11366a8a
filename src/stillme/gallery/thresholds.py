"""Refusing a fixed threshold that is off the scale, or that lets strangers in."""

import numpy as np

from stillme.errors import LooseThresholdError, SettingsError
from stillme.gallery.index import GalleryView
from stillme.gallery.setup import Setup
from stillme.matching.levels import CosineLevels

_RATES = np.geomspace(0.5, 1e-6, 58)  # each about a fifth below the last
_MOST_VERIFIED = 0.01  # of strangers, unless the gallery's own rate is higher
_MOST_NAMED = 0.1  # of strangers, by `identify` among everybody


def check(setup: Setup, view: GalleryView | None, *, force: bool) -> None:
    """`view` is of the gallery under these settings, if there is one yet."""
    if (threshold := setup.settings.threshold) is None:
        return
    if not -1 <= threshold <= 1:
        raise SettingsError(f"threshold must be a score from -1 to 1, not {threshold:g}")
    if force:
        return
    rate, people = _implied_rate(setup, view, threshold), len(view.names) if view else 0
    named = 1 - (1 - rate) ** people
    if rate > max(_MOST_VERIFIED, setup.settings.false_accept_rate) or named > _MOST_NAMED:
        share = "half or more" if rate > 0.49 else f"about 1 in {1 / rate:,.0f}"
        among = f", and name {named:.0%} of them as somebody" if people > 1 else ""
        raise LooseThresholdError(
            f"a threshold of {threshold:g} would accept {share} of strangers who claim a name"
            f"{among}",
            "force it if that is meant",
        )


def _implied_rate(setup: Setup, view: GalleryView | None, threshold: float) -> float:
    """By the gallery's own estimate, or without one by the model's table."""
    levels = view.levels if view else CosineLevels.of(setup.table, np.empty((0, 1), np.float32))
    if view and view.names and np.isfinite(view.matcher.threshold(_MOST_VERIFIED).value):
        rates, scores = _RATES, [view.matcher.threshold(rate).value for rate in _RATES]
    else:
        rates, scores = np.array(levels.table.rates), list(levels.table.scores)
    if threshold >= scores[-1]:
        return 0.0
    return min(float(np.exp(np.interp(threshold, scores, np.log(rates)))), 0.5)
