"""What most policies have in common."""

import numpy as np

from stillme.matching.cosine import NearestScorer
from stillme.matching.protocol import Holdings, Scorer, State
from stillme.policies.protocol import Snapshot
from stillme.records import Floats, Mask


def herd(vectors: Floats, target: Floats, count: int, chosen: Mask) -> Mask:
    """Add to `chosen`, up to `count`, the faces that bring their mean closest to `target`."""
    chosen = chosen.copy()
    towards, overlap = vectors @ target, vectors @ vectors[chosen].sum(0)
    for _ in range(min(count, len(vectors)) - int(chosen.sum())):
        lengths = np.sqrt(np.maximum(overlap[chosen].sum() + 2 * overlap + 1, 1e-12))
        best = np.where(chosen, -np.inf, (towards[chosen].sum() + towards) / lengths).argmax()
        chosen[best] = True
        overlap += vectors @ vectors[best]
    return chosen


class BasePolicy:
    """Defaults for a capped, stateless policy that matches by the nearest template."""

    scorer: Scorer = NearestScorer()
    capped = True

    def rebuild(self, snapshot: Snapshot) -> State:
        return {}

    def choose(self, faces: Holdings, cap: int, required: Mask) -> Mask:
        return herd(faces.vectors, faces.quality @ faces.vectors, cap, required)
