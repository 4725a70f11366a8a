"""Fitting the lens and measuring each source's impostor scores, with no labels."""

from dataclasses import replace

import numpy as np

from stillme.matching.grouping import repeats
from stillme.matching.lens import SHORT, fit_lens, mean_face
from stillme.matching.protocol import NOBODY, State
from stillme.matching.site import Site, Source
from stillme.matching.tails import Spread, deviations, strictest
from stillme.matching.vectors import group_means
from stillme.policies.anchored.calibration import impostor_spread
from stillme.policies.anchored.recipe import Recipe
from stillme.policies.anchored.sample import Sample
from stillme.policies.anchored.situation import Situation
from stillme.records import Floats, Integers, Mask

_SURVEYED = "surveyed"  # the last sighting's id, the sightings and the people at the last survey
_FEWEST_SIGHTINGS, _FEWEST_IDENTITIES = 20, 12
_FEWEST_REFERENCES, _MOST_SOURCES = 24, 32
_RECENT, _PLENTY = 300, 100  # sightings of one source
_WIDEST = 1.15
_RECENT_NOISE = 0.87  # so few sightings can look this much worse by chance


def is_due(now: Situation, state: State) -> bool:
    """When the evidence or the gallery has grown, or a new source has had its first visitors."""
    last, sightings, people = state.get(_SURVEYED, np.zeros(3, np.int64)).tolist()
    seen = now.snapshot.sightings
    if len(seen) < _FEWEST_SIGHTINGS:
        return False
    names, counts = np.unique(seen.sources[seen.ids > last], return_counts=True)
    busy = names[counts >= _FEWEST_SIGHTINGS]
    return bool(
        seen.ids[-1] - last >= min(max(sightings / 4, 5), 200)
        or abs(now.snapshot.holdings.people - people) > people / 10
        or any(name not in now.site.sources for name in busy)
    )


def state_after(now: Situation) -> State:
    seen = now.snapshot.sightings
    mark = np.array([seen.ids[-1], len(seen), now.snapshot.holdings.people])
    return {**now.site.as_state(), _SURVEYED: mark}


def survey(now: Situation) -> Site | None:
    """The site as it is now. None while too few different people have been seen."""
    sample, site = Sample.draw(now), now.site
    if sample.sighted.sum() < _FEWEST_SIGHTINGS:
        return None
    # Who is who is judged through the last lens. With none yet, a rough one is made first.
    for _ in range(1 if site.adapted else 2):
        sure, identities = sample.identified(site, now.recipe.tolerance)
        if len(np.unique(identities[sure.sighted])) < _FEWEST_IDENTITIES:
            return None
        if (fitted := _fit(sure, identities, now.recipe)) is None:
            return None
        site = fitted
    return None if _is_closed(now, site) else site


def _is_closed(now: Situation, site: Site) -> bool:
    """Whether the strangers of a small site seem to be its own few people, seen badly.

    With the shared face taken away, true strangers spread no wider than the model's do.
    """
    usual = now.plain.width / (1 - now.plain.centre)
    return now.snapshot.holdings.people < _FEWEST_REFERENCES and site.spread.width > _WIDEST * usual


def _fit(sample: Sample, identities: Integers, recipe: Recipe) -> Site | None:
    shifts, unmeasured = _shifts(sample, identities, recipe), Spread(0, 1)

    def fitted(rows: Mask) -> Site:
        lens = fit_lens(sample.vectors[rows], identities[rows], within=recipe.within)
        return Site(lens, unmeasured, {name: Source(shifts[name], unmeasured) for name in shifts})

    site = fitted(np.ones(len(identities), bool))
    means = group_means(sample.vectors, identities, int(identities.max()) + 1)
    references = _references(sample, identities, means, site)
    if len(references) < _FEWEST_IDENTITIES:  # the crowd was a few people, in many pieces
        return None
    column = np.full(len(means), NOBODY)
    column[references] = np.arange(len(references))

    # A lens flatters the faces that made it, so each is scored through one made without them.
    scores = np.zeros((len(identities), len(references)), np.float32)
    folds = 8 if sample.vectors.shape[1] <= SHORT else 4
    for fold in range(folds):
        left_out = identities % folds == fold
        if (rows := left_out & sample.sighted).any():
            others = fitted(~left_out)
            scores[rows] = others.scores(sample.seen_by(others, rows), means[references])

    def measured(rows: Mask) -> Spread:
        return impostor_spread(scores[rows], column[identities[rows]], recipe.rivalry)

    overall, sources = measured(sample.sighted), {}
    for name, shift in shifts.items():
        rows = sample.sighted & (sample.sources == name)
        own = measured(rows)
        if own.count < _PLENTY:
            spread = replace(strictest(own, overall), count=overall.count)
        else:  # the newest sightings alone are the first to show a replaced camera
            recent = measured(rows & (sample.age <= max(_RECENT, sample.age[rows].min())))
            spread = replace(strictest(own, recent.widened(_RECENT_NOISE)), count=own.count)
        sources[name] = Source(shift, spread)
    return Site(site.lens, overall, sources)


def _shifts(sample: Sample, identities: Integers, recipe: Recipe) -> dict[str, Floats]:
    """Zero for a source that has seen few people, since its mean would be one of their faces."""
    names, counts = np.unique(sample.sources[sample.sighted], return_counts=True)
    busiest = np.argsort(-counts, kind="stable")[:_MOST_SOURCES]
    centre, shifts = mean_face(sample.vectors, identities), {}
    for name in names[busiest[counts[busiest] >= _FEWEST_SIGHTINGS]].tolist():
        rows = np.flatnonzero(sample.sighted & (sample.sources == name))[:_RECENT]
        people = len(np.unique(identities[rows]))
        trust = people / (people + 30) if recipe.shifts and people >= _FEWEST_IDENTITIES else 0
        shifts[name] = trust * (mean_face(sample.vectors[rows], identities[rows]) - centre)
    return shifts


def _references(sample: Sample, identities: Integers, means: Floats, site: Site) -> Integers:
    """The enrolled people; in a small gallery, the most often seen strangers stand in too."""
    members, sizes = np.unique(identities[~sample.sighted]), np.bincount(identities)
    if len(members) >= _FEWEST_REFERENCES:
        return members
    strangers = np.setdiff1d(np.arange(len(sizes)), members)
    regulars = strangers[np.argsort(-sizes[strangers], kind="stable")]
    chosen = np.concatenate([members, regulars[: 4 * _FEWEST_REFERENCES]])
    # One person's faces may have fallen into several groups, of which only one is a reference.
    # The lens dims a face that it has seen often, so they are compared without it too.
    plain, seen = means[chosen], site.see(means[chosen])
    alike = _too_alike(seen @ seen.T) | _too_alike(plain @ plain.T)
    keep = ~repeats(alike.astype(np.float32), 0.5)
    keep[: max(len(members), 3)] = True
    return chosen[keep][:_FEWEST_REFERENCES]


def _too_alike(cosines: Floats) -> Mask:
    pairs = cosines[np.triu_indices(len(cosines), 1)]
    # Among few people the upper tail is all pairs of one person, and only the lower half is honest.
    low, centre = np.quantile(pairs, [0.05, 0.5]).tolist()
    by_lower_half = Spread(centre, (centre - low) / deviations(0.05)).score_at(0.002)
    return cosines > min(Spread.of_scores(pairs, len(cosines)).score_at(0.02), by_lower_half)
