"""The order of the default policy's steps."""

from dataclasses import dataclass, fields, replace

import numpy as np

from stillme.errors import PolicyError
from stillme.matching.anchored import AnchoredScorer, cores
from stillme.matching.constants import CORE_ALLOWANCE, RIVALRY
from stillme.matching.protocol import Holdings, Scorer, State
from stillme.matching.space import Space
from stillme.matching.vectors import unit
from stillme.policies.anchored.attribution import Attribution
from stillme.policies.anchored.constants import MARGIN, TREND
from stillme.policies.anchored.review import doubtful
from stillme.policies.anchored.selection import pinned, select
from stillme.policies.anchored.shortlist import shortlist
from stillme.policies.base import BasePolicy, herd
from stillme.policies.protocol import Proposal, Snapshot
from stillme.records import Mask


@dataclass(kw_only=True)
class Anchored(BasePolicy):
    """Learns the sightings that clearly match, within limits that the enrolled faces set.

    A changed parameter becomes part of the name, and is stored with it.

    >>> Anchored(margin=5, groups=False).name
    'anchored+margin=5+groups=0'
    """

    margin: float = MARGIN  # widths by which a match must lead everybody else
    groups: bool = True  # judge alike sightings together
    probation: bool = True  # judge learned faces again while their sightings are kept
    trend: float = TREND  # how far templates follow a trend
    rivalry: float = RIVALRY  # of the scorer
    allowance: float = CORE_ALLOWANCE  # of the scorer

    def __post_init__(self) -> None:
        if self.rivalry > 1:
            raise PolicyError(f"rivalry is a share, from 0 to 1, not {self.rivalry}")
        self.name = "anchored"
        for parameter in fields(self):
            if not 0 <= (value := getattr(self, parameter.name)) < np.inf:
                raise PolicyError(f"{parameter.name} must be 0 or more, and finite, not {value}")
            if parameter.type is bool and value not in (0, 1):
                raise PolicyError(f"{parameter.name} must be 0 or 1, not {value}")
            if value != parameter.default:
                self.name += f"+{parameter.name}={np.format_float_positional(value, trim='-')}"
        self.scorer: Scorer = AnchoredScorer(self.rivalry, self.allowance)

    def update(self, snapshot: Snapshot, state: State) -> Proposal:
        faces = snapshot.holdings
        some, _ = faces.of(snapshot.population.sampled)
        space = Space(snapshot.calibration, "whitened", cores(some))
        if not len(faces) or (space.prior is None and snapshot.threshold is None):
            return Proposal()
        rows, ranking = shortlist(snapshot, space)
        if not len(rows):
            return Proposal()
        found = Attribution(self, snapshot, space, rows, ranking)
        proposal = select(found, snapshot.max_templates, self.trend)
        return replace(proposal, hold=doubtful(found, snapshot.population.size))

    def choose(self, faces: Holdings, cap: int, required: Mask) -> Mask:
        """An enrolled face, what was confirmed or learned lately, then the most typical."""
        faces, chosen = replace(faces, person=np.zeros_like(faces.person)), required.copy()
        target = unit(cores(faces)[0]) + unit(faces.vectors[faces.in_use].sum(0))
        typical = int(np.where(faces.enrolled, faces.vectors @ target, -np.inf).argmax())
        confirmed = np.flatnonzero(pinned(faces, cap) & ~faces.enrolled)
        learned = np.flatnonzero(~faces.supervised & faces.in_use)[::-1][: cap // 2]
        for row in [typical, *confirmed[::-1].tolist(), *learned.tolist()]:
            chosen[row] |= chosen.sum() < cap
        return herd(faces.vectors, target, cap, chosen)
