"""No update: the baseline."""

from stillme.matching.protocol import Scorer, State
from stillme.matching.scorers import NearestScorer
from stillme.policies.base import BasePolicy
from stillme.policies.protocol import Proposal, Snapshot


class Frozen(BasePolicy):
    """Templates change only when somebody enrols, confirms or rejects a face."""

    name = "frozen"
    scorer: Scorer = NearestScorer()

    def update(self, snapshot: Snapshot, state: State) -> Proposal:
        return Proposal()
