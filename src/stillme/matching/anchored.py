"""The default scorer: pooled templates, seen through the site's lens and tied to the anchor."""

from dataclasses import dataclass
from functools import lru_cache
from math import isnan

import numpy as np

from stillme.matching.cosine import means_of
from stillme.matching.lens import Lens
from stillme.matching.protocol import Holdings, State
from stillme.matching.site import Site
from stillme.matching.tails import PlainEvidence, Spread, spread_between
from stillme.matching.vectors import group_starts, unit
from stillme.records import Floats, ImpostorTable, Threshold

RIVALRY = 0.6  # how much of somebody else's high score counts against a match
_POOLED, _ANCHOR, _LOOKS = 0, 1, 2  # layers of a profile
_MOST_LOOKS, _COVERED = 5, 0.7
_LOOK_HANDICAP = 0.5  # widths; pays for the extra comparisons
_SHORT_LEASH, _LONG_LEASH, _AMPLE = 0.6, 1.9, 6.5  # widths
_DOUBTED_SIGHTINGS, _MOST_DOUBT = 40, 0.15  # a threshold from n sightings is raised by 40 / n
_SMALL_GALLERY = 2000  # people, for whom a second pass costs next to nothing
_TYPICAL = Spread(0, 0.09)  # scales scores while nothing is known; never makes a threshold


@dataclass
class AnchoredScorer:
    """A profile is the mean of the templates, the anchor, and the least usual confirmed faces."""

    rivalry: float = RIVALRY
    leashed: bool = True
    name = "anchored"

    def summarise(self, holdings: Holdings) -> Floats:
        pooled, anchored = means_of(holdings, holdings.in_use), anchors(holdings)
        confirmed = np.flatnonzero(holdings.vouched & ~holdings.enrolled)
        looks = {}
        for rows in np.split(confirmed, group_starts(holdings.person[confirmed]))[1:]:
            person = int(holdings.person[rows[0]])
            looks[person] = _looks(holdings.vectors[rows], pooled[person], anchored[person])
        profiles = np.stack(
            [pooled, anchored, *[pooled] * max(map(len, looks.values()), default=0)]
        )
        for person, faces in looks.items():
            profiles[_LOOKS : _LOOKS + len(faces), person] = faces
        return profiles

    def matcher(
        self, profiles: Floats, state: State, table: ImpostorTable | None
    ) -> "AnchoredMatcher":
        return AnchoredMatcher(self, profiles, state, table)


def anchors(holdings: Holdings) -> Floats:
    """Each person's mean enrolled face; halfway to their mean confirmed face, if they have any."""
    means, confirmed = means_of(holdings, holdings.enrolled), holdings.vouched & ~holdings.enrolled
    if confirmed.any():
        means += means_of(holdings, confirmed)
        both = np.intersect1d(holdings.person[confirmed], holdings.person[holdings.enrolled])
        means[both] /= 2
    return means


def _looks(confirmed: Floats, pooled: Floats, anchor: Floats) -> Floats:
    """The confirmed face that a person's means cover worst, and any others that stay uncovered."""
    covered, chosen = np.minimum(confirmed @ unit(pooled), confirmed @ unit(anchor)), []
    for _ in range(_MOST_LOOKS):
        chosen.append(covered.argmin())
        covered = np.maximum(covered, confirmed @ confirmed[chosen[-1]])
        if covered.min() > _COVERED:
            break
    return confirmed[chosen]


def leash(likeness: float) -> float:
    """Widths by which learned faces can lift a score above the anchor's.

    A long leash is a risk, taken only where people are known to look unlike their anchors.

    >>> leash(7.0), leash(5.5), leash(3.0), leash(float("nan"))
    (0.6, 1.0, 1.9, 0.6)
    """
    needed = 0 if isnan(likeness) else _AMPLE - likeness
    return min(max(needed, _SHORT_LEASH), _LONG_LEASH)


def discount_rivals(scores: Floats, spread: Spread, rivalry: float) -> None:
    """In place: a face that is plainly somebody else's is less likely to be this person's."""
    rows, leaders = np.arange(len(scores)), scores.argmax(1)
    best, by_chance = scores[rows, leaders], spread.score_at(min(0.5 / scores.shape[1], 0.02))
    scores[rows, leaders] = -np.inf
    runner_up = scores.max(1)
    scores -= rivalry * np.maximum(best - by_chance, 0)[:, None]
    scores[rows, leaders] = best - rivalry * np.maximum(runner_up - by_chance, 0)


class AnchoredMatcher:
    def __init__(
        self, scorer: AnchoredScorer, profiles: Floats, state: State, table: ImpostorTable | None
    ) -> None:
        self._scorer, self._people = scorer, profiles.shape[1]
        self._pooled, self._anchors = profiles[_POOLED], profiles[min(_ANCHOR, len(profiles) - 1)]
        site = Site.from_state(state, profiles.shape[2])
        self._plain = None if site else PlainEvidence(table, spread_between(self._pooled))
        spread = self._plain.spread if self._plain else None
        self._site = site or Site(Lens.clear(profiles.shape[2]), spread or _TYPICAL)
        self._pooled_scale = self._site.scale(self._pooled)
        self._anchor_scale = self._site.scale(self._anchors)
        self._looks = []
        for layer in profiles[_LOOKS:]:
            owners = np.flatnonzero((layer != self._pooled).any(1))  # the rest is padding
            self._looks.append((owners, layer[owners], self._site.scale(layer[owners])))

    def scores(self, probes: Floats, source: str = "") -> Floats:
        if not self._people:
            return np.zeros((len(probes), 0), np.float32)
        site, spread = self._site, self._site.spread_of(source)
        # The lens is symmetric, so the probes pass through it twice and the profiles not at all.
        queries = site.lens.apply(site.see(probes, source))
        scores = self._pooled_scale.apply(queries @ self._pooled.T)
        if not site.adapted and self._people <= _SMALL_GALLERY:
            # Nothing yet shows what drift is usual here, so learning may only add to a score.
            np.maximum(scores, self._anchor_scale.apply(queries @ self._anchors.T), out=scores)
        discount_rivals(scores, spread, self._scorer.rivalry)
        if self._scorer.leashed:
            self._tie_to_anchors(scores, queries, spread, leash(site.likeness_of(source)))
        for owners, faces, scale in self._looks:
            alike = scale.apply(queries @ faces.T) - _LOOK_HANDICAP * spread.width
            scores[:, owners] = np.maximum(scores[:, owners], alike)
        return scores

    def _tie_to_anchors(self, scores: Floats, queries: Floats, spread: Spread, by: float) -> None:
        """Only scores that could matter are checked, which spares a second pass over everybody."""
        notable = spread.score_at(0.01)
        people = np.flatnonzero((scores > notable).any(0))
        anchored = self._anchor_scale.take(people).apply(queries @ self._anchors[people].T)
        limit = np.maximum(anchored + by * spread.width, notable)
        scores[:, people] = np.minimum(scores[:, people], limit)

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        rate /= max(self._people, 1) if identify else 1
        if self._plain is not None:
            return self._plain.threshold(rate)
        return _measured_threshold(self._site.spread_of(source), rate, self._people)


@lru_cache(maxsize=1024)
def _measured_threshold(spread: Spread, rate: float, people: int) -> Threshold:
    value = spread.widened(1 + min(_DOUBTED_SIGHTINGS / spread.count, _MOST_DOUBT)).score_at(rate)
    evidence = f"scores between different people in {spread.count:,} recent sightings"
    return Threshold(value, evidence, extrapolated=rate * spread.count * people < 3)
