"""Impostor scores at one source: each visit against the members whom it does not show."""

import numpy as np

from stillme.calibration.constants import HEAVIEST_TAIL, PRIOR_VISITS
from stillme.calibration.sample import Sample
from stillme.matching.anchored import discount_rivals
from stillme.matching.space import Space
from stillme.matching.tails import Spread, strictest
from stillme.matching.vectors import group_means
from stillme.records import Floats, Mask


def against_others(space: Space, means: Floats, sample: Sample, rows: Mask) -> Floats:
    """These visits × people, with NaN for the person whom each may show."""
    people = sample.population.sampled
    probes, references = space.probes(sample.visits.probes[rows]), space.references(means[people])
    scores, members = space.scores(probes, references), np.flatnonzero(sample.possibly[rows])
    # The first column stands in for somebody who is not sampled, so that rows stay equally long.
    scores[members, (sample.nearest[rows][members, None] == people).argmax(1)] = np.nan
    return scores


def pairs_in(sample: Sample, rows: Mask) -> float:
    """Of different people. One pair alone may be twins, so it counts for nothing."""
    identities, people = np.unique(sample.identity[rows]), sample.population.size
    members = int((identities < people).sum())
    return max((len(identities) - members) * people + members * (people - 1) / 2 - 1, 0)


def spread_of(scores: Floats, sample: Sample, rows: Mask, prior: Spread, rivals: bool) -> Spread:
    """From `against_others`. The newest visits are also fitted alone, to detect a new camera.

    Strangers count for the centre but not the width, as those who score high are taken for members.
    """
    scores, identity = scores[rows], sample.identity[rows]
    identities, which = np.unique(identity, return_inverse=True)
    pairs = group_means(scores, which, len(identities))
    if np.isnan(pairs).all():
        return prior
    centre, clearly = float(np.nanmedian(pairs)), sample.clearly[rows]
    if scores.shape[1] < 3 or not clearly.any():
        return Spread(centre, prior.width)
    # The most alike pair is centred, as it may be twins or one person under two names.
    alike = np.where(np.isin(identities, identity[clearly])[:, None], np.nan_to_num(pairs), -1)
    alike = alike >= np.sort(alike, None)[-2]
    known = (scores - np.where(alike, pairs - centre, 0)[which])[clearly]
    known = known[~np.isnan(known)].reshape(len(known), -1)
    whole, recent = _fitted(known, rivals), _fitted(known[: 2 * PRIOR_VISITS], rivals)
    worse = strictest(whole, recent.widened(0.9))  # allows for the small sample
    return Spread(centre + worse.centre - whole.centre, worse.width)


def _fitted(scores: Floats, rivals: bool) -> Spread:
    """Fitted to the highest scores, since thresholds lie in the tail.

    A few look-alikes could dominate the tail, so its width is bounded by that of the bulk.
    """
    low, centre, high = np.quantile(scores, [0.15, 0.5, 0.85]).tolist()
    bulk, scores = Spread.through(centre, centre + (high - low) / 2, 0.15), scores.copy()
    if rivals:
        discount_rivals(scores, bulk)
    rate = min(max(0.03 * len(scores), PRIOR_VISITS) / scores.size, 0.05)
    tail = Spread.through(centre, float(np.quantile(scores, 1 - rate)), rate)
    return bulk.widened(float(np.clip(tail.width / bulk.width, 0.9, HEAVIEST_TAIL)))
