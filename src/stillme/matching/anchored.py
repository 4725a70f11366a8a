"""The default scorer: the mean of a person's templates, kept close to the score of their core."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from stillme.matching.calibration import Calibration, SourceEvidence, maturity
from stillme.matching.cautions import cautions
from stillme.matching.constants import (
    CORE_ALLOWANCE,
    CORE_COSINE,
    CORE_FACES,
    CORE_GAP,
    HANDICAP,
    LARGE_GALLERY,
    MOST_RAISE,
    PLAUSIBLE,
    PRIOR_PEOPLE,
    RIVALRY,
    THIN_EVIDENCE,
)
from stillme.matching.cosine import NO_EVIDENCE, means_of, read_strictly
from stillme.matching.protocol import NOBODY, Holdings, Legibility
from stillme.matching.search import Codes, Search
from stillme.matching.space import Probes, References, Space
from stillme.matching.tails import Spread
from stillme.matching.vectors import group_sums, ranks_within, unit
from stillme.records import Floats, Integers, Threshold

_POOLED, _CORE, _CONFIRMED = 0, 1, 2  # layers of a profile
_FEW_EACH, _FEW_SHARE = 200, 0.01  # people for each probe, and of the gallery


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

    def matcher(self, profiles: Floats, calibration: Calibration) -> AnchoredMatcher:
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
    """Each person's mean of enrolled and core faces. Gradual poisoning barely moves it."""
    (sums, counts), (rows, cosines) = enrolled_sums(holdings), core_rows(holdings)
    weights, person = (cosines / np.float32(CORE_COSINE)).clip(0, 1) ** 3, holdings.person[rows]
    sums += group_sums(holdings.vectors[rows] * weights[:, None], person, len(sums))
    counts += np.bincount(person, weights, len(sums)).astype(np.float32)
    sums /= np.maximum(counts, 1)[:, None]
    return sums


def _by_chance(spread: Spread, people: int) -> float:
    """The score up to which the best of so many people is no rival."""
    return max(spread.score_at(0.5 / people), spread.centre + PLAUSIBLE * spread.width)


def discount_rivals(
    scores: Floats, spread: Spread, rivalry: float = RIVALRY, people: int | None = None
) -> None:
    """In place: subtract part of the best other person's score, where that is above chance.

    The columns may be only the leaders among a larger number of `people`.
    """
    if scores.shape[1] < 2:
        return
    rows, leaders = np.arange(len(scores)), scores.argmax(1)
    by_chance = _by_chance(spread, people or scores.shape[1])
    best = scores[rows, leaders]
    scores[rows, leaders] = -np.inf
    runner_up = scores.max(1)
    scores -= rivalry * np.maximum(best - by_chance, 0)[:, None]
    scores[rows, leaders] = best - rivalry * np.maximum(runner_up - by_chance, 0)


class _Compared:
    """Some people's profiles, as references in one space."""

    def __init__(self, space: Space, profiles: Floats, among: Integers | None = None) -> None:
        if among is None:
            means = [space.references(layer) for layer in profiles[:_CONFIRMED]]
        else:  # they are few, so the cost is in the number of calls
            profiles, count = profiles[:, among], len(among)
            both = space.references(profiles[:_CONFIRMED].reshape(-1, profiles.shape[2]))
            means = [both.take(slice(count)), both.take(slice(-count, None))]
        self.space, self.people = space, profiles.shape[1]
        self.pooled, self._cores = means[_POOLED], means[-1]
        self.confirmed: list[tuple[Integers, References]] = [
            (owners, space.references(layer[owners]))
            for layer in profiles[_CONFIRMED:]
            if len(owners := np.flatnonzero((layer != profiles[_POOLED]).any(1)))
        ]

    def anchor_scores(self, probes: Probes, source: str, people: Integers) -> Floats:
        """The best of the core and the confirmed faces. `people` rise, and include all owners."""
        everybody = len(people) == self.people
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
        self._everybody: dict[Space, _Compared] = {}

    @cached_property
    def _fallback(self) -> Space:
        """For a reverted source, which is scored without templates or whitening."""
        return Space(self._site.calibration, "corrected", self._profiles[:_CONFIRMED][-1])

    def _space(self, source: str) -> Space:
        evidence = self._site.calibration.evidence(source)
        return self._fallback if evidence and evidence.reverted else self._site

    def scores(
        self,
        probes: Floats,
        source: str = "",
        legibility: Legibility | None = None,
        among: Integers | None = None,
    ) -> Floats:
        """With `among`, only those people are scored, and only they count as rivals."""
        if not self._people or not len(probes):
            return np.zeros((len(probes), self._people), np.float32)
        seen = self._space(source).probes(probes)
        return self._discounted(self._scores_of(seen, source, among), source, legibility)

    def codes(self, search: Search, source: str = "") -> Codes:
        return search.codes(self._space(source), self._profiles)

    def nearest(self, search: Search, probes: Floats, count: int) -> Integers:
        """Probes × `count`: about the most alike people. One of them may appear twice."""
        queries = self._site.probes(probes).queries
        return search.codes(self._site, self._profiles).nearest(queries, count)

    def leaders(
        self,
        search: Search,
        probes: Floats,
        source: str,
        legibility: Legibility | None,
        count: int,
        also: Integers,
    ) -> tuple[Integers, Floats]:
        """Rising people who include each probe's best `count` and `also`, and their `scores`."""
        seen = self._space(source).probes(probes)
        score = partial(self._scores_of, seen, source)
        people, scores = self.codes(search, source).leaders(seen.queries, count, also, score)
        return people, self._discounted(scores, source, legibility)

    def largest_discount(self, source: str, legibility: Legibility) -> Floats:
        """A column: what a rival with a perfect score of 1 would take from each probe's scores."""
        by_chance = _by_chance(self._space(source).spread(source), self._people)
        most = self._scorer.rivalry * max(1 - by_chance, 0)
        return np.float32(most) * self._cautions(legibility)

    def _cautions(self, legibility: Legibility) -> Floats:
        return cautions(self.calibration, *legibility, self.calibration.enrolled or self._people)

    def _scores_of(self, seen: Probes, source: str, people: Integers | None) -> Floats:
        """A few people's references are made afresh. For many, everybody's are made and kept."""
        space, few = self._space(source), _FEW_EACH * len(seen.kept) + _FEW_SHARE * self._people
        if people is not None and len(people) < few:
            return self._undiscounted(_Compared(space, self._profiles, people), seen, source)
        if space not in self._everybody:
            self._everybody[space] = _Compared(space, self._profiles)
        scores = self._undiscounted(self._everybody[space], seen, source)
        return scores if people is None else scores[:, people]

    def _undiscounted(self, compared: _Compared, seen: Probes, source: str) -> Floats:
        space, spread = compared.space, compared.space.spread(source)
        if space is not self._site:
            return compared.anchor_scores(seen, source, np.arange(compared.people))
        scores = space.scores(seen, compared.pooled)
        # In a large gallery, only scores that could matter are checked against the core.
        checked = scores > spread.centre + PLAUSIBLE * spread.width
        checked |= self._people <= LARGE_GALLERY
        for owners, _ in compared.confirmed:
            checked[:, owners] = True
        if checked.all():
            core = compared.anchor_scores(seen, source, np.arange(compared.people))
            return self._bounded(scores, core, spread)
        people = np.flatnonzero(checked.any(0))
        pooled, core = scores[:, people], compared.anchor_scores(seen, source, people)
        bounded = self._bounded(pooled, core, spread)
        scores[:, people] = np.where(checked[:, people], bounded, pooled)
        return scores

    def _discounted(self, scores: Floats, source: str, legibility: Legibility | None) -> Floats:
        spread = self._space(source).spread(source)
        discount_rivals(scores, spread, self._scorer.rivalry, self._people)
        if legibility is not None:
            scores *= self._cautions(legibility)
        return scores

    def _bounded(self, pooled: Floats, core: Floats, spread: Spread) -> Floats:
        """The templates' score, between a floor and a ceiling that the core's score sets."""
        short = core + self._scorer.allowance * spread.width - spread.level
        unexplained = np.maximum(pooled - core - CORE_GAP * spread.width, 0)
        ceiling = spread.level + np.maximum(short, 2 * short) - unexplained
        ceiling = np.maximum(ceiling, spread.centre + PLAUSIBLE * spread.width)
        bounded: Floats = np.maximum(np.minimum(pooled, ceiling), core - HANDICAP * spread.width)
        return bounded

    def _doubt(self, evidence: SourceEvidence) -> float:
        """The share by which `identify`'s threshold rises while visits are too few to fit it."""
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
