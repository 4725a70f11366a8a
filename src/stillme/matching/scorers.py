"""The scorers, by name."""

from collections.abc import Callable, Mapping

from stillme.errors import SettingsError
from stillme.matching.anchored import AnchoredScorer
from stillme.matching.cosine import NearestScorer, PooledScorer
from stillme.matching.protocol import Scorer

__all__ = ["SCORERS", "AnchoredScorer", "NearestScorer", "PooledScorer", "find_scorer"]

SCORERS: Mapping[str, Callable[[], Scorer]] = {
    "anchored": AnchoredScorer,
    "nearest": NearestScorer,
    "pooled": PooledScorer,
}


def find_scorer(name: str) -> Scorer:
    if name not in SCORERS:
        raise SettingsError(f"there is no scorer {name!r}; choose from {', '.join(SCORERS)}")
    return SCORERS[name]()
