"""Which few real faces stand for a person: those whose mean best follows all that were seen."""

from typing import NamedTuple

import numpy as np

from stillme.matching.protocol import NOBODY, Holdings
from stillme.matching.vectors import group_means, lengths_of, ranks_within, unit
from stillme.policies.anchored.attribution import Attribution
from stillme.policies.anchored.people import People
from stillme.policies.anchored.situation import Situation
from stillme.policies.base import herd
from stillme.policies.protocol import Learn, Move, Proposal
from stillme.records import Floats, Integers, Mask

_SURE = 0.5  # widths above the bar, for a face to become a template and not only count as seen
_KEEP = 3.5  # widths against the person's mean, for a learned face to stay
_WORTH_A_SWAP = 0.002  # in the cosine between the templates' mean and the target
_DOUBTFUL = "it no longer looks enough like this person's other faces"
_REPLACED = "other faces show this person better"
_RESTORED = "it shows this person as they look now"


def pinned(faces: Holdings, cap: int) -> Mask:
    """Templates that no sighting displaces: one enrolled face, and the newest confirmed ones."""
    vouched = faces.in_use & faces.vouched
    kinds = np.where(vouched, 2 * faces.person + faces.enrolled, NOBODY)
    most = np.where(faces.enrolled, 1, min(max(cap // 3, 1), 2))
    kept: Mask = vouched & (ranks_within(kinds, faces.ids.astype(float)) < most)
    return kept


def select(now: Situation, people: People, found: Attribution, credible: Mask) -> Proposal:
    """`credible` marks the sightings that count as having shown their person."""
    site, faces, cap = now.site, people.faces, now.snapshot.max_templates
    targets = _targets(now, people, found.rows[credible], found.person[credible])
    held, pins = site.see(faces.vectors), pinned(faces, cap)
    fit = (site.paired_scores(held, targets[faces.person]) - site.spread.centre) / site.spread.width
    # Nobody is left without a template, so doubt counts only where a vouched face stays.
    doubtful = ~faces.vouched & (fit < _KEEP) & np.isin(faces.person, faces.person[pins])

    sure = (found.score > found.bar + _SURE) & (found.lead > now.recipe.margin)
    visited = np.isin(found.person, found.person[now.snapshot.sightings.fresh[found.rows]])
    offers = np.flatnonzero(credible & sure & visited & found.permitted)
    offers = offers[np.argsort(found.person[offers], kind="stable")]
    vectors = now.snapshot.sightings.vectors[found.rows[offers]]
    offered, targets = site.see(vectors), unit(site.lens.apply(targets))
    everybody = np.arange(len(people.numbers) + 1)
    own_from = np.searchsorted(faces.person, everybody).tolist()
    new_from = np.searchsorted(found.person[offers], everybody).tolist()

    kept, taken = faces.in_use & ~doubtful, np.zeros(len(offers), bool)
    for person in np.union1d(found.person[offers], faces.person[doubtful]).tolist():
        own = np.arange(own_from[person], own_from[person + 1])
        new = np.arange(new_from[person], new_from[person + 1])
        new = new[(vectors[new] @ faces.vectors[own].T).max(1) < now.same_frame]
        own, no = own[~doubtful[own]], np.zeros(len(new), bool)
        pool = _Pool(
            np.concatenate([held[own], offered[new]]),
            *(np.concatenate([flags[own], no]) for flags in (kept, pins, faces.vouched)),
        )
        chosen = _choose(pool, targets[person], cap)
        kept[own], taken[new] = chosen[: len(own)], chosen[len(own) :]

    dropped, support = np.flatnonzero(faces.in_use & ~kept), np.bincount(found.group)[found.group]
    return Proposal(
        learn=[
            Learn(int(found.rows[i]), int(people.numbers[found.person[i]]), _why(int(support[i])))
            for i in offers[taken].tolist()
        ],
        drop=[Move(int(people.rows[i]), _DOUBTFUL if doubtful[i] else _REPLACED) for i in dropped],
        restore=[Move(row, _RESTORED) for row in people.rows[kept & ~faces.in_use].tolist()],
    )


def _why(alike: int) -> str:
    return "a clear match" if alike == 1 else f"one of {alike} alike sightings that clearly match"


def _targets(now: Situation, people: People, rows: Integers, person: Integers) -> Floats:
    """Each person's mean face. It leans to their newer sightings as far as those show a trend."""
    sightings, sizes = now.snapshot.sightings, np.bincount(person, minlength=len(people.numbers))
    age = (ranks_within(person, sightings.times[rows]) + 0.5) / sizes[person]
    vectors, lean = sightings.vectors[rows], (1 - 2 * age).astype(np.float32)[:, None]
    trend = lengths_of(group_means(vectors * lean, person, len(sizes))) ** 2
    scatter = 1 - lengths_of(group_means(vectors, person, len(sizes))) ** 2
    by_chance = scatter / np.maximum(sizes - 1, 1) / 3
    real = np.maximum(1 - by_chance / trend, 0).astype(np.float32)[person, None]
    return people.means_with(vectors * (1 + now.recipe.recency * real * lean), person)


class _Pool(NamedTuple):
    vectors: Floats
    in_use: Mask
    pinned: Mask
    vouched: Mask


def _choose(pool: _Pool, target: Floats, cap: int) -> Mask:
    if len(pool.vectors) <= cap:
        return np.ones(len(pool.vectors), bool)
    if pool.pinned.sum() >= cap:
        return pool.in_use
    chosen = herd(pool.vectors, target, cap, pool.pinned)
    # However many faces were enrolled, some places are kept for what the cameras see.
    room = min(int((~pool.vouched).sum()), cap // 2, cap - int(pool.pinned.sum()))
    if (chosen & ~pool.vouched).sum() < room:
        first, chosen = pool.pinned | ~pool.vouched, pool.pinned.copy()
        chosen[first] = herd(pool.vectors[first], target, chosen.sum() + room, chosen[first])
        chosen = herd(pool.vectors, target, cap, chosen)
    if pool.in_use.sum() != cap or (pool.in_use & ~pool.vouched).sum() < room:
        return chosen
    before, after = unit(np.stack([pool.in_use, chosen]).astype(np.float32) @ pool.vectors) @ target
    return chosen if after > before + _WORTH_A_SWAP else pool.in_use
