"""Choosing templates: the few faces whose mean is closest to that of all the person's visits."""

from typing import NamedTuple

import numpy as np

from stillme.matching.constants import CORE_FACES, SAME_FRAME
from stillme.matching.protocol import NOBODY, Holdings
from stillme.matching.vectors import group_means, lengths_of, ranks_within, unit
from stillme.policies.anchored.attribution import Attribution
from stillme.policies.anchored.constants import TEMPLATE_MARGIN, WEAKEST_SHARE, WORTH_A_SWAP
from stillme.policies.base import herd
from stillme.policies.protocol import Learn, Move, Proposal
from stillme.records import Floats, Mask

_DOUBTFUL = "it no longer looks enough like this person's other faces"
_REPLACED = "other faces show this person better"
_RESTORED = "it shows this person as they look now"
_CORE = "one of the faces most like the enrolled ones"


class _Pool(NamedTuple):
    """One person's faces, then the visits on offer."""

    vectors: Floats  # whitened
    in_use: Mask
    pinned: Mask
    supervised: Mask
    leaning: Mask


def pinned(faces: Holdings, cap: int) -> Mask:
    """Templates that no sighting displaces: one enrolled face, and the newest confirmed ones."""
    supervised = faces.in_use & faces.supervised
    kinds = np.where(supervised, 2 * faces.person + faces.enrolled, NOBODY)
    most = np.where(faces.enrolled, 1, min(max(cap // 3, 1), 2))
    kept: Mask = supervised & (ranks_within(kinds, faces.ids.astype(float)) < most)
    return kept


def select(found: Attribution, cap: int, trend: float) -> Proposal:
    faces, visits, space, proposal = found.faces, found.visits, found.space, Proposal()
    leaning = found.leans_on != NOBODY
    # Headroom raises the bound for learning as it does the threshold.
    bound = found.bound * (1 + space.calibration.headrooms(visits.sources))
    sure = found.joined & (found.score > bound + TEMPLATE_MARGIN)
    offered = (sure | leaning) & found.permitted & (found.lead > found.margin)
    doubtful = found.on_probation & ~np.isin(faces.sighting, visits.ids[found.joined | leaning])
    whitened, pins = space.whiten(faces.vectors), pinned(faces, cap)
    doubtful &= np.isin(faces.person, faces.person[pins])  # nobody is left without a template
    targets = space.whiten(_targets(found, trend))

    weakest = WEAKEST_SHARE * found.strangers**2
    for person, number in enumerate(found.people.tolist()):
        own = np.arange(*np.searchsorted(faces.person, [person, person + 1]))
        new = np.arange(*np.searchsorted(found.person, [person, person + 1]))
        new = new[offered[new]]
        if len(new) > cap:
            new = new[leaning[new] | (found.score[new] >= np.quantile(found.score[new], weakest))]
        new = new[(visits.vectors[new] @ faces.vectors[own].T).max(1) < SAME_FRAME]
        proposal.drop.extend(Move(int(found.face_rows[i]), _DOUBTFUL) for i in own[doubtful[own]])
        if not len(new) and not doubtful[own].any():
            continue
        own, no = own[~doubtful[own]], np.zeros(len(new), bool)
        pool = _Pool(
            np.concatenate([whitened[own], found.probes.whitened[new]]),
            np.concatenate([faces.in_use[own], no]),
            np.concatenate([pins[own], no]),
            np.concatenate([faces.supervised[own], no]),
            np.concatenate([faces.leans_on[own] != NOBODY, leaning[new]]),
        )
        chosen = _choose(pool, targets[person], cap)
        plain = np.concatenate([faces.vectors[own], visits.vectors[new]])
        core = _core(pool, plain @ faces.vectors[own[faces.enrolled[own]]].sum(0))
        for place, row in enumerate(own.tolist()):
            move = Move(int(found.face_rows[row]), _REPLACED, keep=bool(core[place]))
            if chosen[place] and not faces.in_use[row]:
                proposal.restore.append(move._replace(reason=_RESTORED))
            elif not chosen[place] and (
                faces.in_use[row] or not (faces.supervised[row] or move.keep)
            ):
                proposal.drop.append(move)
        for place, row in enumerate(new.tolist(), len(own)):
            if chosen[place] or core[place]:
                proposal.learn.append(_lesson(found, row, number, bool(chosen[place])))
    return proposal


def _lesson(found: Attribution, visit: int, person: int, template: bool) -> Learn:
    row, alike, support = int(found.rows[visit]), found.sizes[found.group[visit]], None
    reason = "a clear match" if alike == 1 else f"one of {alike} alike visits that clearly match"
    if (leans_on := found.leans_on[visit]) != NOBODY:
        support = int(found.face_rows[leans_on])
        reason = f"it leans on confirmed face {found.faces.ids[leans_on]}, and goes with it"
    return Learn(row, person, reason if template else _CORE, None, not template, support)


def _targets(found: Attribution, trend: float) -> Floats:
    """Each person's mean face. It leans to their newer visits as far as those show a trend."""
    vectors, person = found.visits.vectors[found.joined], found.person[found.joined]
    sizes, lean = np.bincount(person, minlength=len(found.people)), 1 - 2 * found.ages()
    slope = lengths_of(group_means(vectors * lean[found.joined, None], person, len(sizes))) ** 2
    scatter = 1 - lengths_of(group_means(vectors, person, len(sizes))) ** 2
    by_chance = scatter / np.maximum(sizes - 1, 1) / 3
    real = np.maximum(1 - by_chance / slope, 0).astype(np.float32)[found.person]
    return found.means_with(found.joined, 1 + trend * real * lean)[0]


def _core(pool: _Pool, to_enrolled: Floats) -> Mask:
    """The learned faces that stay, in reserve if need be, because the core is made of them."""
    eligible = ~pool.supervised & ~pool.leaning
    core: Mask = eligible & (ranks_within(eligible.astype(np.int64), to_enrolled) < CORE_FACES)
    return core


def _choose(pool: _Pool, target: Floats, cap: int) -> Mask:
    """A confirmed face may be a mistake, so with those that lean on it it gets half at most."""
    room = max(min(cap // 2 - (int(pool.pinned.sum()) - 1), cap - int(pool.pinned.sum())), 0)
    chosen = pool.pinned | (pool.leaning & (np.cumsum(pool.leaning) <= room))
    if chosen.sum() > cap:
        return pool.in_use
    # However many faces were enrolled, half of the places are open to sightings.
    learned = chosen | (~pool.supervised & ~pool.leaning)
    for allowed, count in ((learned, min(int(chosen.sum()) + cap // 2, cap)), (~pool.leaning, cap)):
        rows = np.flatnonzero(allowed | chosen)
        fit = len(rows) <= count
        chosen[rows] = fit or herd(pool.vectors[rows], target, count, chosen[rows])
    if any((pool.in_use & kind).sum() < (chosen & kind).sum() for kind in (learned, pool.leaning)):
        return chosen
    before, after = unit(np.stack([pool.in_use, chosen]).astype(np.float32) @ pool.vectors) @ target
    return chosen if after > before + WORTH_A_SWAP else pool.in_use
