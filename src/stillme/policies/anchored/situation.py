"""What every step of one update needs."""

from dataclasses import dataclass

from stillme.matching.anchored import anchors
from stillme.matching.lens import Lens
from stillme.matching.protocol import State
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
    caution: float  # how many times stricter a rate is taken while there is no lens
    adapted: Site | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, recipe: Recipe, state: State) -> "Situation | None":
        """None while there is nothing to judge a cosine by."""
        held = snapshot.holdings
        some, _ = held.of(evenly(held.people, _SAMPLED_PEOPLE))
        evidence = PlainEvidence(snapshot.table, spread_between(anchors(some)))
        plain = evidence.spread
        if plain is None and snapshot.threshold is not None:
            width = max(snapshot.threshold, 0.01) / deviations(snapshot.false_accept_rate)
            plain = Spread(0, width)
        known = Site.from_state(state, held.vectors.shape[1])
        return cls(snapshot, recipe, plain, evidence.caution, known) if plain else None

    @property
    def site(self) -> Site:
        return self.adapted or Site(Lens.clear(self.snapshot.holdings.vectors.shape[1]), self.plain)

    @property
    def same_frame(self) -> float:
        """The plain cosine above which two faces are frames of one burst."""
        return 1 - 0.06 * (1 - self.plain.centre)
