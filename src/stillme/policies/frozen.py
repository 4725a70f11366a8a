"""No update: the baseline."""

from stillme.matching.protocol import State
from stillme.policies.base import BasePolicy
from stillme.policies.protocol import Proposal, Snapshot


class Frozen(BasePolicy):
    """Templates change only when somebody enrols, confirms or rejects a face."""

    name = "frozen"

    def update(self, snapshot: Snapshot, state: State) -> Proposal:
        return Proposal()
