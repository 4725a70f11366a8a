"""The default scorer: the mean of a person's templates, kept close to the score of their core."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stillme.matching.calibration import Calibration, SourceEvidence, maturity
from stillme.matching.cautions import cautions
from stillme.matching.constants import (
    CORE_ALLOWANCE,
    CORE_COSINE,
    CORE_FACES,
    CORE_GAP,
    HANDICAP,
    MOST_RAISE,
    PLAUSIBLE,
    PRIOR_PEOPLE,
    RIVALRY,
    THIN_EVIDENCE,
)
from stillme.matching.cosine import NO_EVIDENCE, means_of, read_strictly
from stillme.matching.protocol import NOBODY, Holdings, Legibility
from stillme.matching.space import Probes, Space
from stillme.matching.tails import Spread
from stillme.matching.vectors import group_sums, ranks_within, unit
from stillme.records import Floats, Integers, Threshold

_POOLED, _CORE, _CONFIRMED = 0, 1, 2  # layers of a profile
_SMALL_GALLERY = 2000  # people, for whom a second pass over everybody costs next to nothing


@dataclass
class AnchoredScorer:
    """A profile is the mean of the templates, the core, and the least usual confirmed faces."""

    rivalry: float = RIVALRY
    allowance: float = CORE_ALLOWANCE
    name = "anchored"

    def summarise(self, holdings: Holdings) -> Floats:
        pooled, core = means_of(holdings, holdings.in_use), cores(holdings)
        rows = np.flatnonzero(holdings.confirmed)
        person = holdings.person[rows]
        rank = ranks_within(person, -_paired(holdings.vectors[rows], core[person]))
        layers = min(int(rank.max(initial=-1)) + 1, CORE_FACES)
        profiles = np.stack([pooled, core, *[pooled] * layers])
        kept = rank < layers
        profiles[_CONFIRMED + rank[kept], person[kept]] = holdings.vectors[rows[kept]]
        return profiles

    def matcher(self, profiles: Floats, calibration: Calibration) -> "AnchoredMatcher":
        return AnchoredMatcher(self, profiles, calibration)


def _paired(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", first, second)
    return products


def enrolled_sums(holdings: Holdings) -> tuple[Floats, Floats]:
    """Each person's enrolled faces summed, and their number; many count as no more than a core."""
    counts = np.bincount(holdings.person[holdings.enrolled], minlength=holdings.people)
    weights = np.minimum(counts, CORE_FACES + 1).astype(np.float32)
    return means_of(holdings, holdings.enrolled) * weights[:, None], weights


def core_rows(holdings: Holdings) -> tuple[Integers, Floats]:
    """Each person's learned faces that are most like their enrolled ones, with those cosines."""
    rows = np.flatnonzero(~holdings.supervised & (holdings.leans_on == NOBODY))
    person = holdings.person[rows]
    cosines = _paired(holdings.vectors[rows], unit(means_of(holdings, holdings.enrolled))[person])
    closest = ranks_within(person, cosines) < CORE_FACES
    return rows[closest], cosines[closest]


def cores(holdings: Holdings) -> Floats:
    """The core knows the cameras, yet a slow slide towards a stranger hardly enters it."""
    (sums, counts), (rows, cosines) = enrolled_sums(holdings), core_rows(holdings)
    weights, person = (cosines / np.float32(CORE_COSINE)).clip(0, 1) ** 3, holdings.person[rows]
    sums += group_sums(holdings.vectors[rows] * weights[:, None], person, len(sums))
    counts += np.bincount(person, weights, len(sums)).astype(np.float32)
    sums /= np.maximum(counts, 1)[:, None]
    return sums


def discount_rivals(scores: Floats, spread: Spread, rivalry: float = RIVALRY) -> None:
    """In place: a face that is plainly somebody else's is less likely to be this person's."""
    if scores.shape[1] < 2:
        return
    rows, leaders = np.arange(len(scores)), scores.argmax(1)
    plausible = spread.centre + PLAUSIBLE * spread.width
    by_chance = max(spread.score_at(0.5 / scores.shape[1]), plausible)
    best = scores[rows, leaders]
    scores[rows, leaders] = -np.inf
    runner_up = scores.max(1)
    scores -= rivalry * np.maximum(best - by_chance, 0)[:, None]
    scores[rows, leaders] = best - rivalry * np.maximum(runner_up - by_chance, 0)


class _Anchors:
    """Everybody's core and confirmed faces, in one space."""

    def __init__(self, space: Space, profiles: Floats) -> None:
        self.space, self._cores = space, space.references(profiles[:_CONFIRMED][-1])
        owners = [
            np.flatnonzero((one != profiles[_POOLED]).any(1)) for one in profiles[_CONFIRMED:]
        ]
        self.confirmed = [
            (people, space.references(layer[people]))
            for people, layer in zip(owners, profiles[_CONFIRMED:], strict=True)
        ]

    def scores(self, probes: Probes, source: str, people: Integers) -> Floats:
        """The best of them, for these rising people, who include all with a confirmed face."""
        everybody = len(people) == len(self._cores.means)
        scores = self.space.scores(probes, self._cores if everybody else self._cores.take(people))
        for owners, references in self.confirmed:
            columns, handicap = np.searchsorted(people, owners), self.space.spread(source).width
            direct = self.space.scores(probes, references) - HANDICAP * handicap
            scores[:, columns] = np.maximum(scores[:, columns], direct)
        return scores


class AnchoredMatcher:
    def __init__(self, scorer: AnchoredScorer, profiles: Floats, calibration: Calibration) -> None:
        self._scorer, self._profiles, self._people = scorer, profiles, profiles.shape[1]
        self.calibration = calibration
        self._site = Space(calibration, "whitened", profiles[:_CONFIRMED][-1])
        self._pooled = self._site.references(profiles[_POOLED])
        self._anchors = _Anchors(self._site, profiles)

    @cached_property
    def _fallback(self) -> _Anchors:
        """For a source at which learning did harm: no templates, and no whitening."""
        core = self._profiles[:_CONFIRMED][-1]
        return _Anchors(Space(self._site.calibration, "corrected", core), self._profiles)

    def _space(self, source: str) -> Space:
        evidence = self._site.calibration.evidence(source)
        return self._fallback.space if evidence and evidence.reverted else self._site

    def scores(
        self, probes: Floats, source: str = "", legibility: Legibility | None = None
    ) -> Floats:
        if not self._people or not len(probes):
            return np.zeros((len(probes), self._people), np.float32)
        space = self._space(source)
        seen, spread = space.probes(probes), space.spread(source)
        if space is not self._site:
            scores = self._fallback.scores(seen, source, np.arange(self._people))
        else:
            scores = space.scores(seen, self._pooled)
            # In a large gallery, only scores that could matter are checked against the core.
            checked = scores > spread.centre + PLAUSIBLE * spread.width
            checked |= self._people <= _SMALL_GALLERY
            for owners, _ in self._anchors.confirmed:
                checked[:, owners] = True
            people = np.flatnonzero(checked.any(0))
            pooled, core = scores[:, people], self._anchors.scores(seen, source, people)
            bounded = self._bounded(pooled, core, spread)
            scores[:, people] = np.where(checked[:, people], bounded, pooled)
        discount_rivals(scores, spread, self._scorer.rivalry)
        if legibility is not None:
            scores *= cautions(self.calibration, *legibility)
        return scores

    def _bounded(self, pooled: Floats, core: Floats, spread: Spread) -> Floats:
        """Templates cannot take a score far below the core's, nor pass what it does not support."""
        short = core + self._scorer.allowance * spread.width - spread.level
        unexplained = np.maximum(pooled - core - CORE_GAP * spread.width, 0)
        ceiling = spread.level + np.maximum(short, 2 * short) - unexplained
        ceiling = np.maximum(ceiling, spread.centre + PLAUSIBLE * spread.width)
        bounded: Floats = np.maximum(np.minimum(pooled, ceiling), core - HANDICAP * spread.width)
        return bounded

    def _doubt(self, evidence: SourceEvidence) -> float:
        """`identify` reads the tail far beyond what a few visits of each person have shown."""
        visits = sum(each.visits for each in self._site.calibration.sources.values())
        few = min(THIN_EVIDENCE[0] * self._people, THIN_EVIDENCE[1])
        return MOST_RAISE * maturity(evidence.trust) * min(few / max(visits, 1), 1) ** 2

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        rate /= max(self._people, 1) if identify else 1
        calibration, spread = self._site.calibration, self._space(source).spread(source)
        if self._site.prior is None:
            return NO_EVIDENCE
        if calibration.table and not calibration.table.conditions:
            rate = read_strictly(rate, self._people)
        known = "the model's statistics" if calibration.table else "the enrolled people"
        if evidence := calibration.evidence(source):
            doubt = self._doubt(evidence) if identify else 0
            spread = spread.widened(1 + float(np.fmax(doubt, evidence.headroom)))
        if evidence is None or not evidence.trust:
            thin = rate < calibration.table.rates[-1] if calibration.table else True
            return Threshold(spread.score_at(rate), known, thin)
        return Threshold(
            spread.score_at(rate),
            f"{evidence.trust:.0%} from {evidence.visits:,.0f} visits here, the rest from {known}",
            extrapolated=rate * evidence.visits * max(self._people, PRIOR_PEOPLE) < 3,
        )
