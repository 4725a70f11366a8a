"""Whose are the sightings? They are grouped first, so a returning stranger is judged whole."""

from dataclasses import dataclass, replace

import numpy as np

from stillme.matching.grouping import group, repeats
from stillme.matching.protocol import NOBODY
from stillme.matching.site import Site
from stillme.matching.tails import deviations
from stillme.matching.vectors import group_means, lengths_of
from stillme.policies.anchored.people import People
from stillme.policies.anchored.search import Ranking, Shortlist, rank
from stillme.policies.anchored.situation import Situation
from stillme.records import Floats, Integers, Mask

_BLOCK = 1600  # sightings grouped at once
_ROUNDS = 3
_BY_CHANCE = 0.05  # of the groups that reach a person's bar; the other checks remove most of them
_LOOSEST, _USUAL_RATE = 0.002, 0.001


@dataclass(frozen=True)
class Attribution:
    """Distinct sightings. Scores are in widths above the centre of the impostors' scores."""

    rows: Integers  # of the buffer
    group: Integers
    person: Integers  # the likeliest of `People`
    permitted: Mask
    joined: Mask  # taken to show that person
    bar: Floats  # that its group had to pass
    score: Floats  # against the rest of what is known of that person
    lead: Floats  # over anybody else
    anchored: Floats  # against their anchor


def attribute(now: Situation, listed: Shortlist, people: People) -> Attribution:
    distinct, groups = _groups(now, listed)
    site, rows = now.site, listed.rows[distinct]
    sightings = now.snapshot.sightings.take(rows)
    seen = site.see(sightings.vectors, sightings.sources)
    bars = _bars(now, listed, distinct, people, int(groups.max()) + 1)
    owner, means = _join(now, people, rows, seen, groups, bars)

    joined, nearest = owner != NOBODY, rank(site, seen, means)
    person = np.where(joined, owner, nearest.person)
    # A face must not vouch for itself, so it is taken out of the mean that it is scored against.
    weights = (people.weights + np.bincount(owner[joined], minlength=len(means)))[person]
    share = (joined / np.maximum(weights, 2)).astype(np.float32)[:, None]
    score = site.paired_scores(seen, (means[person] - share * sightings.vectors) / (1 - share))
    anchored = site.paired_scores(seen, people.anchors[person])
    among_all = Ranking._make(column[distinct] for column in listed.nearest)
    rival = np.maximum(nearest.best_except(person), among_all.best_except(people.numbers[person]))
    centre, width = site.spreads(sightings.sources)
    return Attribution(
        rows=rows,
        group=groups,
        person=person,
        permitted=now.snapshot.permits(rows, people.numbers[person]),
        joined=joined,
        bar=bars[person],
        score=(score - centre) / width,
        lead=(score - rival) / width,
        anchored=(anchored - centre) / width,
    )


def _groups(now: Situation, listed: Shortlist) -> tuple[Integers, Integers]:
    """The places in the shortlist that repeat no other, and a group for each."""
    buffer, site = now.snapshot.sightings, now.site
    link = site.spread.score_at(min(1 / len(buffer), 0.02))
    places, groups, count = [], [], 0
    for block in np.array_split(np.arange(len(listed.rows)), -(-len(listed.rows) // _BLOCK)):
        # A burst is stood for by its best frame.
        rows = listed.rows[block]
        block = block[np.lexsort((-buffer.quality[rows], ~buffer.learnable[rows]))]
        sightings = buffer.take(listed.rows[block])
        distinct = ~repeats(sightings.vectors @ sightings.vectors.T, now.same_frame)
        seen = site.see(sightings.vectors[distinct], sightings.sources[distinct])
        labels = group(seen @ seen.T, link) if now.recipe.groups else np.arange(len(seen))
        places.append(block[distinct])
        groups.append(count + labels)
        count += int(labels.max()) + 1
    return np.concatenate(places), np.concatenate(groups)


def _bars(
    now: Situation, listed: Shortlist, distinct: Integers, people: People, groups: int
) -> Floats:
    """For each person, the score that few passers-by reach for each true visit of theirs.

    It rises with the number of passers-by, and falls for somebody who is seen often.
    """
    snapshot, spread = now.snapshot, now.site.spread
    held, matched = snapshot.holdings, listed.nearest.person[distinct][listed.clear[distinct]]
    own = np.bincount(np.searchsorted(people.numbers, matched), minlength=len(people.numbers))
    usual = min(((~held.vouched).sum() + len(matched) + 1) / held.people, snapshot.max_templates)
    passers_by = groups + len(snapshot.sightings) - len(listed.rows)
    rates = np.minimum(_BY_CHANCE * (usual + own) / passers_by, _LOOSEST)
    rates *= min(snapshot.false_accept_rate / _USUAL_RATE, 1) / (1 if now.adapted else now.caution)
    bars = np.array([deviations(rate) for rate in rates.tolist()], np.float32)
    if snapshot.threshold is not None:
        bars = np.maximum(bars, (snapshot.threshold - spread.centre) / spread.width)
    return bars


def _join(
    now: Situation, people: People, rows: Integers, seen: Floats, groups: Integers, bars: Floats
) -> tuple[Integers, Floats]:
    """An owner for each sighting, or NOBODY; and everybody's mean face with theirs counted in."""
    site, buffer, sizes = now.site, now.snapshot.sightings, np.bincount(groups)
    middles = group_means(seen, groups, len(sizes))
    centre, width = (
        np.bincount(groups, each) / sizes for each in site.spreads(buffer.sources[rows])
    )
    width *= np.sqrt(lengths_of(middles))  # chance moves a group's mean score less than a face's
    owners, owner = np.full(len(sizes), NOBODY), np.full(len(rows), NOBODY)
    means = people.means_with(seen[:0], rows[:0])
    for _ in range(_ROUNDS):
        waiting = np.flatnonzero(owners == NOBODY)
        person, best, second = rank(site, middles[waiting], means)
        # Averaging sharpens a look-alike's resemblance too, so the bar rises along with it.
        raised = np.multiply(bars, _sharpening(site, people.anchors, means))
        passes = best > centre[waiting] + raised[person] * width[waiting]
        passes &= best - second > now.recipe.margin * width[waiting]
        if not passes.any():
            break
        owners[waiting[passes]] = person[passes]
        owner = np.where(
            _disputed(now, rows, people.numbers[owners[groups]]), NOBODY, owners[groups]
        )
        joined = owner != NOBODY
        means = people.means_with(buffer.vectors[rows[joined]], owner[joined])
    return owner, means


def _sharpening(site: Site, anchors: Floats, means: Floats) -> Floats:
    ratios: Floats = site.lens.lengths(anchors) / site.lens.lengths(means)
    return ratios.clip(1)


def _disputed(now: Situation, rows: Integers, owners: Integers) -> Mask:
    """A sighting that was claimed by somebody else, or rejected for this person, proves nothing."""
    buffer = now.snapshot.sightings
    all_fit = replace(buffer, learnable=np.ones(len(buffer), bool))
    return ~replace(now.snapshot, sightings=all_fit).permits(rows, owners)
