"""The order of a calibration's steps, and how new evidence is mixed with the old."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stillme.calibration.constants import FEWEST_NEW, HEADROOM_GAP, PRIOR_VISITS
from stillme.calibration.impostors import against_others, pairs_in, spread_of
from stillme.calibration.sample import Sample
from stillme.calibration.scatter import scatter, scatter_behind, whitening_of
from stillme.calibration.trial import tried
from stillme.matching.anchored import cores
from stillme.matching.calibration import STAGES, Calibration, SourceEvidence, maturity
from stillme.matching.constants import MOST_RAISE, PRIOR_PEOPLE
from stillme.matching.cosine import means_of
from stillme.matching.population import Population
from stillme.matching.protocol import Holdings, Matcher, Sightings
from stillme.matching.space import Space
from stillme.matching.tails import deviations, strictest
from stillme.matching.vectors import unit
from stillme.matching.whitening import Whitening
from stillme.records import Floats, Integers, Mask

_FOLDS = 3
_MOST_SOURCES = 64


def calibrate(
    old: Calibration,
    faces: Holdings,
    seen: Sightings,
    rate: float,
    population: Population | None = None,
) -> Calibration:
    """`old` itself, unless enough sightings are new. `population` is by default that of `faces`."""
    if (seen.ids > old.through).sum() < max(FEWEST_NEW, min(len(seen), 300) / 10):
        return old
    new, core, pooled = replace(old, fixed=False), cores(faces), means_of(faces, faces.in_use)
    population = population or Population.of(faces.people)
    typical = core[population.sampled]
    if (prior := Space(new, "plain", typical).prior) is None:
        return old
    sample = Sample.draw(Space(new, "whitened", typical), pooled, seen, prior.centre, population)
    pooled = sample.means(pooled)
    fit = _Fit(new, sample, pooled)
    new = replace(fit.calibration(), through=int(seen.ids[-1]))
    new = replace(new, sources=_sources(new, fit, core, faces.sighting))
    return replace(tried(new, faces, sample, rate), fixed=old.fixed)


class _Fit:
    """The whitening of a sample, mixed with the one in force."""

    def __init__(self, old: Calibration, sample: Sample, pooled: Floats) -> None:
        self.old, self.sample, self.pooled = old, sample, pooled
        model = Space(old, "corrected", pooled[sample.population.sampled])
        self.prior, self.faces = model.spread(""), model.whitening.apply(sample.visits.vectors)
        self.variance = (model.prior or self.prior).width ** 2
        self.share = _share(sample, np.ones(len(self.faces), bool), old.through, old.visits)

    def whitening(self, rows: Mask) -> Whitening:
        now = scatter(self.sample, self.faces, rows)
        if self.old.whitening is not None and self.share < 1:
            before = scatter_behind(self.old.whitening, self.variance)
            now = np.vstack([self.share**0.5 * now, (1 - self.share) ** 0.5 * before])
        return whitening_of(now, self.variance)

    def calibration(self) -> Calibration:
        whitening = self.whitening(np.ones(len(self.faces), bool))
        mean, old = unit(self.faces.mean(0, keepdims=True)), self.old
        visits = old.visits + self.share * (len(self.faces) - old.visits)
        left = float(whitening.lengths(mean)[0] ** 2)
        return replace(old, whitening=whitening, visits=visits, shared_left=left)


def _share(sample: Sample, rows: Mask, through: int, before: float) -> float:
    """The weight of these visits against the `before` that were last measured.

    A smaller sample is weighted by its new visits alone, so replays and quiet months change little.
    """
    if rows.sum() >= before:
        return 1
    return min(sample.count(rows & (sample.visits.ids > through)) / before, 1)


def _sources(
    new: Calibration, fit: _Fit, core: Floats, learned: Integers
) -> dict[str, SourceEvidence]:
    """The evidence of every source, with what this sample shows mixed in."""
    sample, sources = fit.sample, dict(new.sources)
    people, typical = sample.population.size, core[sample.population.sampled]
    every, seen_at = np.ones(len(sample.visits), bool), sample.visits.sources
    scores = {
        "plain": against_others(Space(new, "plain", typical), fit.pooled, sample, every),
        "corrected": against_others(Space(new, "corrected", typical), core, sample, every),
    }
    # Cross-validation: whitening lowers the scores of the very people whom it was fitted on.
    scores["whitened"] = whitened = np.zeros_like(scores["plain"])
    for fold in np.unique(sample.identity % _FOLDS):
        left_out = sample.identity % _FOLDS == fold
        space = Space(replace(new, whitening=fit.whitening(~left_out)), "whitened", typical)
        whitened[left_out] = against_others(space, fit.pooled, sample, left_out)

    for name in np.unique(seen_at[sample.possibly]).tolist():
        # Leaves out a member's poor frames, which would count as strangers who resemble them.
        here = (seen_at == name) & (sample.possibly | sample.stranger)
        rows = here & sample.clearly
        spreads = {k: spread_of(scores[k], sample, here, fit.prior, k != "plain") for k in STAGES}
        # Many visits of two people still show only how alike those two are.
        visits = sample.count(rows)
        trust = (people - 1) / (people - 1 + PRIOR_PEOPLE) * visits / (visits + PRIOR_VISITS)
        scored = sample.score[rows & ~np.isin(sample.visits.ids, learned)]
        headroom = _headroom(scored, people) * (1 - maturity(trust))
        pairs = pairs_in(sample, here)
        measured = SourceEvidence(spreads, float(rows.sum()), trust, pairs, headroom)
        before = sources.pop(name, measured)
        sources[name] = _mixed(
            before, measured, _share(sample, rows, fit.old.through, before.visits)
        )
    return dict(list(sources.items())[-_MOST_SOURCES:])


def _headroom(scores: Floats, people: int) -> float:
    """The share by which the threshold could rise and stay well under the low genuine scores.

    A small site cannot measure its impostor scores, so it uses a stricter threshold where it can.
    """
    threshold = deviations(1e-3 / people)
    if (scores > threshold).sum() < FEWEST_NEW / 2:  # refused faces must not lower it
        return np.nan
    affordable = float(np.quantile(scores, 0.1)) - HEADROOM_GAP
    return float(np.clip(affordable / threshold - 1, 0, MOST_RAISE))


def _mixed(old: SourceEvidence, new: SourceEvidence, share: float) -> SourceEvidence:
    """Less evidence than before counts for little, unless it calls for a stricter threshold."""
    if new.spreads["whitened"].level > old.spreads["whitened"].level:
        share = max(share, new.trust * new.visits / (new.visits + PRIOR_VISITS))

    def mix(before: float, now: float) -> float:
        return before + share * (now - before)

    return SourceEvidence(
        {stage: old.spreads[stage].towards(new.spreads[stage], share) for stage in STAGES},
        mix(old.visits, new.visits),
        mix(old.trust, new.trust),
        mix(old.pairs, new.pairs),
        old.headroom if np.isnan(new.headroom) else new.headroom,
        old.reverted,
    )


def without(calibration: Calibration, faces: Floats) -> Calibration:
    """The calibration with these faces' directions projected out of its whitening."""
    if (whitening := calibration.whitening) is None:
        return calibration
    # The whitening was fitted to faces with the model's conditions removed.
    faces = Space(replace(calibration, fixed=False), "corrected", faces).whitening.apply(faces)
    rows = Whitening.without(np.linalg.qr(faces.T)[0].T).apply(scatter_behind(whitening, 1))
    # Less whitening leaves impostors' scores nearer to what they are with none.
    share, sources = min(len(faces) / PRIOR_VISITS, 1), {}
    for name, evidence in calibration.sources.items():
        whitened, corrected = evidence.spreads["whitened"], evidence.spreads["corrected"]
        spread = whitened.towards(strictest(whitened, corrected), share)
        sources[name] = replace(evidence, spreads={**evidence.spreads, "whitened": spread})
    return replace(calibration, whitening=whitening_of(rows, 1), sources=sources)


def changes(
    old: Calibration, new: Calibration, matchers: tuple[Matcher, Matcher], rate: float
) -> Iterator[str]:
    """For the history. The matchers are those of the two calibrations."""
    for name, evidence in new.sources.items():
        place = name or "the unnamed source"
        before, after = (matcher.threshold(rate, name).value for matcher in matchers)
        if f"{before:.3f}" != f"{after:.3f}" and not new.fixed:
            moved = f"moved from {before:.3f} to {after:.3f}"
            yield f"{place}: the threshold for checking a name {moved}"
        if evidence.reverted != (name in old.sources and old.sources[name].reverted):
            yield f"{place}: " + (
                "learning did harm, so people are matched much as they were enrolled"
                if evidence.reverted
                else "learning helps again, so people are matched by their learned faces"
            )
