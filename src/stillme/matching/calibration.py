"""What is known of impostor scores, from the model and from the site."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isnan, nan
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from stillme.matching.constants import FULL_TRUST, LOWEST_THRESHOLD, PRIOR_PAIRS
from stillme.matching.protocol import State
from stillme.matching.tails import Spread, deviations, strictest
from stillme.matching.whitening import Whitening
from stillme.records import Floats, ImpostorTable

# Impostor scores are measured three ways: as plain cosines, with the model's conditions
# removed, and with the site's whitening as well.
Stage = Literal["plain", "corrected", "whitened"]
STAGES: tuple[Stage, ...] = get_args(Stage)


def maturity(trust: float) -> float:
    """From 0 for a home to 1 for a site with enough members to measure its own threshold."""
    return min(trust / FULL_TRUST, 1) ** 2


@dataclass(frozen=True)
class SourceEvidence:
    """Scores between different people at one source."""

    spreads: Mapping[Stage, Spread]
    visits: float  # of members, behind the widths
    trust: float  # the weight of the widths against the model's, from 0 to 1
    pairs: float = 0.0  # of people, behind the centres
    # The share by which thresholds are raised, where genuine scores are far above them. NaN until
    # members have been seen.
    headroom: float = nan
    reverted: bool = False  # the core alone decides, as it beat the templates here


@dataclass(frozen=True)
class Calibration:
    """Only `table` and `fixed` come from the settings; the rest is measured, and stored."""

    table: ImpostorTable | None = None  # None for an external model
    fixed: bool = False  # an operator's threshold is a plain cosine, so scores must stay plain
    sources: Mapping[str, SourceEvidence] = field(default_factory=dict)
    whitening: Whitening | None = None
    visits: float = 0.0  # behind the whitening
    shared_left: float = 1.0  # the share of the mean face's energy that the whitening keeps
    through: int = 0  # the last sighting that was measured
    enrolled: int = 0  # people, given only to a matcher that is made for some of them

    @property
    def knows_members(self) -> bool:
        return not all(isnan(source.headroom) for source in self.sources.values())

    def headrooms(self, sources: NDArray[np.str_]) -> Floats:
        """At each of these sources; 0 where it is not known."""
        found = [each.headroom if (each := self.evidence(name)) else 0 for name in sources.tolist()]
        return np.nan_to_num(np.array(found, np.float32))

    def evidence(self, source: str) -> SourceEvidence | None:
        """A source that has not been measured is treated as the strictest that has."""
        if source in self.sources or not self.sources:
            return self.sources.get(source)
        worst = max(self.sources.values(), key=lambda each: each.spreads["whitened"].level)
        return replace(worst, reverted=False)

    def spread(self, stage: Stage, source: str, prior: Spread) -> Spread:
        """The prior, moved towards the source's measurement as far as that is trusted."""
        if (evidence := self.evidence(source)) is None:
            return prior
        measured, pairs = evidence.spreads[stage], evidence.pairs
        shift = measured.centre - prior.centre
        # A shift far beyond chance shows that the prior does not fit this source at all.
        beyond_chance = shift - 2 * prior.width / max(pairs, 1e-9) ** 0.5
        blend = Spread(
            prior.centre + max(shift * pairs / (pairs + PRIOR_PAIRS), beyond_chance),
            prior.towards(measured, evidence.trust).width,
        )
        lowest = prior.centre + LOWEST_THRESHOLD * prior.width * deviations(1e-3)
        blend = strictest(blend, Spread.through(blend.centre, lowest, 1e-3))
        return blend if source in self.sources else strictest(blend, prior)

    def as_arrays(self) -> State:
        if not self.through:
            return {}
        sources = self.sources.values()
        spreads = [[(s.spreads[k].centre, s.spreads[k].width) for k in STAGES] for s in sources]
        arrays = {
            "totals": np.array([self.visits, self.shared_left, self.through]),
            "sources": np.array(list(self.sources), np.str_),
            "spreads": np.array(spreads, float),
            "evidence": np.array(
                [(s.visits, s.trust, s.pairs, s.headroom, s.reverted) for s in sources], float
            ),
        }
        if self.whitening is not None:
            arrays["directions"] = self.whitening.directions.astype(np.float16)
            arrays["removed"] = self.whitening.removed
        return arrays

    def with_arrays(self, arrays: State) -> Calibration:
        if not arrays:
            return Calibration(self.table, self.fixed)
        visits, shared_left, through = arrays["totals"].tolist()
        columns = (arrays[name].tolist() for name in ("sources", "spreads", "evidence"))
        sources = {
            name: SourceEvidence(
                {stage: Spread(*pair) for stage, pair in zip(STAGES, stages, strict=True)},
                count,
                trust,
                pairs,
                headroom,
                bool(reverted),
            )
            for name, stages, (count, trust, pairs, headroom, reverted) in zip(
                *columns, strict=True
            )
        }
        whitening = None
        if "directions" in arrays:
            whitening = Whitening(arrays["directions"].astype(np.float32), arrays["removed"])
        return Calibration(
            self.table, self.fixed, sources, whitening, visits, shared_left, int(through)
        )
