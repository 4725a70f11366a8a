"""What a gallery knows of its own cameras and visitors, and how that is kept as a state."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillme.matching.lens import Lens
from stillme.matching.protocol import State
from stillme.matching.tails import Spread, strictest
from stillme.matching.vectors import unit
from stillme.records import Floats, Integers


class Source(NamedTuple):
    shift: Floats  # of its mean face from the site's
    spread: Spread
    likeness: float = nan  # widths that four in five members' sightings score against their anchor


class Scale(NamedTuple):
    """Turns products with means of faces into scores: product × gain + offset."""

    gain: Floats
    offset: Floats | None

    def apply(self, products: Floats) -> Floats:
        products *= self.gain
        if self.offset is not None:
            products += self.offset
        return products

    def take(self, rows: Integers) -> "Scale":
        return Scale(self.gain[rows], None if self.offset is None else self.offset[rows])


@dataclass(frozen=True)
class Site:
    lens: Lens
    spread: Spread  # of impostor scores through the lens, over all sources
    sources: Mapping[str, Source] = field(default_factory=dict)

    @property
    def adapted(self) -> bool:
        return len(self.lens.dimming) > 0

    def spread_of(self, source: str) -> Spread:
        return self.sources.get(source, self._unmeasured).spread

    def likeness_of(self, source: str) -> float:
        return self.sources.get(source, self._unmeasured).likeness

    @cached_property
    def _unmeasured(self) -> Source:
        """A source that has not been measured is held to the strictest that has."""
        known = self.sources.values()
        spread = strictest(self.spread, *(source.spread for source in known))
        likeness = float(np.fmax.reduce([nan, *(source.likeness for source in known)]))
        return Source(np.zeros(0, np.float32), spread, likeness)

    def likenesses(self, sources: NDArray[np.str_]) -> Floats:
        names, which = np.unique(sources, return_inverse=True)
        return np.array([self.likeness_of(name) for name in names], np.float32)[which]

    def spreads(self, sources: NDArray[np.str_]) -> tuple[Floats, Floats]:
        """The centre and the width for each of many sightings."""
        names, which = np.unique(sources, return_inverse=True)
        spreads = [self.spread_of(name) for name in names]
        centres = np.array([spread.centre for spread in spreads], np.float32)
        return centres[which], np.array([spread.width for spread in spreads], np.float32)[which]

    def see(self, faces: Floats, sources: NDArray[np.str_] | str | None = None) -> Floats:
        """Normalised faces as the site sees them: less their source's look, through the lens."""
        if not self.adapted:
            return faces
        if isinstance(sources, str):
            faces = faces - self.sources[sources].shift if sources in self.sources else faces
        elif sources is not None:
            faces = faces.copy()
            for name, source in self.sources.items():
                faces[sources == name] -= source.shift
        return unit(self.lens.apply(faces))

    def scale(self, means: Floats) -> Scale:
        gain = np.reciprocal(self.lens.lengths(means))
        if self.adapted:
            return Scale(gain, None)
        # Without a lens, what all faces share is stretched along with a mean; take that back.
        offset: Floats = self.spread.centre * (1 - gain)
        return Scale(gain, offset)

    def scores(self, seen: Floats, means: Floats) -> Floats:
        """Rows from `see` × means of plain faces."""
        return self.scale(means).apply(self.lens.apply(seen) @ means.T)

    def paired_scores(self, seen: Floats, means: Floats) -> Floats:
        """Each row from `see` against the mean beside it."""
        return self.scale(means).apply(np.einsum("ij,ij->i", self.lens.apply(seen), means))

    def as_state(self) -> State:
        if not self.adapted:
            return {}
        spreads = [self.spread, *(source.spread for source in self.sources.values())]
        shifts = np.array([source.shift for source in self.sources.values()], np.float16)
        return {
            "site.directions": self.lens.directions.astype(np.float16),
            "site.dimming": self.lens.dimming,
            "site.sources": np.array(list(self.sources), np.str_),
            "site.shifts": shifts,
            "site.likeness": np.array([source.likeness for source in self.sources.values()]),
            "site.spreads": np.array([astuple(spread) for spread in spreads]),
        }

    @classmethod
    def from_state(cls, state: State, length: int) -> "Site | None":
        if "site.directions" not in state or state["site.directions"].shape[1] != length:
            return None
        lens = Lens(state["site.directions"].astype(np.float32), state["site.dimming"])
        spread, *spreads = (Spread(c, w, int(n)) for c, w, n in state["site.spreads"].tolist())
        shifts, likeness = state["site.shifts"].astype(np.float32), state["site.likeness"].tolist()
        sources = map(Source, shifts, spreads, likeness)
        return cls(lens, spread, dict(zip(state["site.sources"].tolist(), sources, strict=True)))
