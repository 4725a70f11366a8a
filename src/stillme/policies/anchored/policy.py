"""Learn clear matches, and keep the faces whose mean best follows them."""

import numpy as np

from stillme.matching.protocol import Scorer, State
from stillme.matching.scorers import PooledScorer
from stillme.policies.base import BasePolicy, herd
from stillme.policies.protocol import Hold, Learn, Move, Proposal, Snapshot


class Anchored(BasePolicy):
    name = "anchored"
    scorer: Scorer = PooledScorer()

    def update(self, snapshot: Snapshot, state: State) -> Proposal:
        held, seen, proposal = snapshot.holdings, snapshot.sightings, Proposal()
        rows = np.flatnonzero(seen.fresh)
        if not len(rows) or not len(held):
            return proposal
        matcher = snapshot.scorer.matcher(snapshot.scorer.summarise(held), state, snapshot.table)
        bar = snapshot.threshold
        if bar is None:
            bar = matcher.threshold(snapshot.false_accept_rate, identify=True).value
        scores = matcher.scores(seen.vectors[rows])
        people, best = scores.argmax(1), scores.max(1)
        permitted = snapshot.permits(rows, people)
        for i in np.flatnonzero(permitted & (best <= bar) & (best > 0.8 * bar))[:20].tolist():
            proposal.hold.append(Hold(int(rows[i]), int(people[i]), "a near miss", float(best[i])))
        clear = permitted & (best > bar)
        for person in np.unique(people[clear]).tolist():
            own = np.flatnonzero((held.person == person) & held.in_use)
            new = rows[clear & (people == person)]
            pool = np.vstack([held.vectors[own], seen.vectors[new]])
            kept = np.zeros(len(pool), bool)
            kept[held.vouched[own].argmax()] = True
            kept = herd(pool, pool.sum(0), snapshot.max_templates, kept)
            for row in new[kept[len(own) :]].tolist():
                proposal.learn.append(Learn(row, person, "a clear match"))
            for row in own[~kept[: len(own)]].tolist():
                proposal.drop.append(Move(row, "other faces show this person better"))
        return proposal
