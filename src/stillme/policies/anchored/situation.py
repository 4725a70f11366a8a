"""What every step of one update needs."""

from dataclasses import dataclass

from stillme.matching.anchored import anchors
from stillme.matching.lens import Lens
from stillme.matching.site import Site
from stillme.matching.tails import PlainEvidence, Spread, deviations, spread_between
from stillme.matching.vectors import evenly
from stillme.policies.anchored.recipe import Recipe
from stillme.policies.protocol import Snapshot

_SAMPLED_PEOPLE = 200


@dataclass(frozen=True)
class Situation:
    snapshot: Snapshot
    recipe: Recipe
    plain: Spread  # of impostors' plain cosines
    adapted: Site | None = None

    @property
    def site(self) -> Site:
        return self.adapted or Site(Lens.clear(self.snapshot.holdings.vectors.shape[1]), self.plain)

    @property
    def same_frame(self) -> float:
        """The plain cosine above which two faces are frames of one burst."""
        return 1 - 0.06 * (1 - self.plain.centre)


def plain_spread(snapshot: Snapshot) -> Spread | None:
    """None while there is nothing to judge a cosine by."""
    some, _ = snapshot.holdings.of(evenly(snapshot.holdings.people, _SAMPLED_PEOPLE))
    spread = PlainEvidence(snapshot.table, spread_between(anchors(some))).spread
    if spread is None and snapshot.threshold is not None:
        return Spread(0, max(snapshot.threshold, 0.01) / deviations(snapshot.false_accept_rate))
    return spread
