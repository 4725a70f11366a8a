"""The order of the default policy's steps."""

from dataclasses import replace

import numpy as np

from stillme.matching.anchored import AnchoredScorer, anchors
from stillme.matching.protocol import NOBODY, Holdings, Scorer, State
from stillme.matching.site import Site
from stillme.matching.vectors import ranks_within, unit
from stillme.policies.anchored import survey
from stillme.policies.anchored.attribution import Attribution, attribute
from stillme.policies.anchored.people import People
from stillme.policies.anchored.recipe import Recipe
from stillme.policies.anchored.review import doubtful
from stillme.policies.anchored.search import shortlist
from stillme.policies.anchored.selection import pinned, select
from stillme.policies.anchored.situation import Situation
from stillme.policies.anchored.span import shortened
from stillme.policies.base import herd
from stillme.policies.protocol import Proposal, Snapshot
from stillme.records import Mask

_LEAST_LIKENESS = 1.2  # widths against the anchor, below which no sighting counts anywhere
_LIKENESS_EACH, _LIKENESS_IN_ALL = 8, 12  # sightings: the most of one person, the fewest in all
_REVISITED = 300  # sightings, when the state is rebuilt


class Anchored:
    """Learns what clearly matches at this site, and never strays far from the enrolled faces."""

    name = "anchored"
    capped = True

    def __init__(self, recipe: Recipe | None = None) -> None:
        self.recipe = recipe or Recipe()
        self.scorer: Scorer = AnchoredScorer(self.recipe.rivalry, self.recipe.leashed)

    def update(self, snapshot: Snapshot, state: State) -> Proposal:
        # An operator's fixed threshold is a plain cosine, which a lens would give another meaning.
        adapts = self.recipe.lens and snapshot.threshold is None
        state = state if adapts else {}
        if not len(snapshot.holdings) or not (now := Situation.of(snapshot, self.recipe, state)):
            return Proposal()
        now, restore = shortened(now)
        if surveyed := adapts and survey.is_due(now, state):
            now = replace(now, adapted=survey.survey(now))

        proposal, listed = Proposal(), shortlist(now.snapshot, now.site)
        if len(listed.rows):
            people = People.of(now, listed)
            found = attribute(now, listed, people)
            if surveyed and now.adapted:
                now = replace(now, adapted=_with_likeness(now, found))
            credible = _credible(now, found)
            proposal = select(now, people, found, credible)
            proposal.hold.extend(doubtful(now, people, found, credible))
        if surveyed:
            state = survey.state_after(replace(now, adapted=now.adapted and restore(now.adapted)))
        return replace(proposal, state=state)

    def rebuild(self, snapshot: Snapshot) -> State:
        seen = snapshot.sightings
        newest = np.arange(len(seen)) >= len(seen) - _REVISITED
        return self.update(replace(snapshot, sightings=replace(seen, fresh=newest)), {}).state

    def choose(self, faces: Holdings, cap: int, required: Mask) -> Mask:
        """An enrolled face, what was confirmed or learned lately, then the most typical."""
        faces, chosen = replace(faces, person=np.zeros_like(faces.person)), required.copy()
        target = unit(anchors(faces)[0]) + unit(faces.vectors[faces.in_use].sum(0))
        typical = int(np.where(faces.enrolled, faces.vectors @ target, -np.inf).argmax())
        confirmed = np.flatnonzero(pinned(faces, cap) & ~faces.enrolled)
        learned = np.flatnonzero(~faces.vouched)[::-1][: cap // 2]
        for row in [typical, *confirmed[::-1].tolist(), *learned.tolist()]:
            chosen[row] |= chosen.sum() < cap
        return herd(faces.vectors, target, cap, chosen)


def _with_likeness(now: Situation, found: Attribution) -> Site:
    """Note how well people have lately matched their anchors at each source."""
    sources, seen = dict(now.site.sources), now.snapshot.sightings.take(found.rows)
    for name, source in now.site.sources.items():
        person = np.where(found.joined & (seen.sources == name), found.person, NOBODY)
        counted = (person != NOBODY) & (ranks_within(person, seen.times) < _LIKENESS_EACH)
        if counted.sum() >= _LIKENESS_IN_ALL:
            likeness = float(np.quantile(found.anchored[counted], 0.2))
            sources[name] = source._replace(likeness=likeness)
    return replace(now.site, sources=sources)


def _credible(now: Situation, found: Attribution) -> Mask:
    """Joined sightings, less those that are unusually far from the anchor for their source."""
    usual = now.site.likenesses(now.snapshot.sightings.sources[found.rows])
    least = np.fmax(usual - now.recipe.tolerance, _LEAST_LIKENESS)
    credible: Mask = found.joined & (found.anchored > least)
    return credible
