"""Comparing faces with people's mean faces, at one stage of a calibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillme.matching.calibration import Calibration, Stage
from stillme.matching.cautions import cautions
from stillme.matching.conditions import chances
from stillme.matching.constants import (
    MEAN_CAUTION,
    PRIOR_PEOPLE,
    VISIT_CAUTION,
    WHITENING_TAKES_OVER,
)
from stillme.matching.protocol import Sightings
from stillme.matching.tails import (
    SAMPLED_PEOPLE,
    Spread,
    allowing_for_sample,
    spread_between,
    strictest,
)
from stillme.matching.vectors import evenly, lengths_of, unit
from stillme.matching.whitening import Whitening
from stillme.records import Floats, Integers, Mask


class Probes(NamedTuple):
    whitened: Floats  # normalised
    queries: Floats  # whitened twice: the map is symmetric, so references need not pass through it
    kept: Floats  # under 1 for a face in a hard condition

    def take(self, rows: Integers | Mask) -> Probes:
        return Probes(*(column[rows] for column in self))


class References(NamedTuple):
    """A score is (product × gain + offset) × the greater `kept` of the two faces."""

    means: Floats
    gain: Floats
    offset: Floats
    kept: Floats

    def take(self, rows: Integers | Mask | slice) -> References:
        return References(*(column[rows] for column in self))


class Space:
    """`people` has a mean face for each person, from which the prior is judged."""

    def __init__(self, calibration: Calibration, stage: Stage, people: Floats) -> None:
        if calibration.fixed:
            calibration, stage = Calibration(calibration.table), "plain"
        elif stage == "whitened" and calibration.whitening is None:
            stage = "corrected"
        self.calibration, self.stage, table = calibration, stage, calibration.table
        self._conditions = table.conditions if table and stage != "plain" else None
        directions = self._conditions.directions if self._conditions else people[:0]
        self._correction = Whitening.without(directions)
        site = calibration.whitening if stage == "whitened" else None
        self.whitening = self._correction.then(site)
        self.prior = self._prior(people[evenly(len(people), SAMPLED_PEOPLE)])
        if known := self._conditions:
            # The site's whitening corrects for light and blur too, and takes over as it grows.
            taken_over = (site.removed.sum() / WHITENING_TAKES_OVER) ** 4 if site else 0
            eased = known.kept ** np.float32(1 / (1 + taken_over))
            self._kept_by_condition = np.where(known.of_age, known.kept, eased)
        self._spreads: dict[str | None, Spread] = {}

    def _prior(self, people: Floats) -> Spread | None:
        """The model's spread, or for a model with no table that of the enrolled people."""
        table, left = self.calibration.table, self.calibration.shared_left
        if table is None:
            among, count = spread_between(people)
            prior = among and allowing_for_sample(among, count)
        elif self._conditions is None:
            prior = Spread.of_table(table)
        else:
            prior = Spread(0, self._conditions.width)
        if table and prior and self.stage != "whitened" and not self.calibration.sources:
            among, count = spread_between(unit(self._correction.apply(people)))
            share = count / (count + PRIOR_PEOPLE)
            return strictest(prior, prior.towards(among or prior, share))
        if prior is None or self.stage != "whitened":
            return prior
        shared = max(prior.centre, 0)
        length = 1 - shared * (1 - left)
        return Spread(shared * left / length, prior.width / length)

    def spread(self, source: str) -> Spread:
        """With no prior this only scales scores; it never makes a threshold."""
        key = source if source in self.calibration.sources else None
        if key not in self._spreads:
            prior = self.prior or Spread(0, 0.09)
            self._spreads[key] = self.calibration.spread(self.stage, source, prior)
        return self._spreads[key]

    def in_widths(self, scores: Floats, sources: NDArray[np.str_]) -> Floats:
        """Each row of scores, as widths above the centre at that row's source."""
        names, which = np.unique(sources, return_inverse=True)
        spreads = [self.spread(name) for name in names.tolist()]
        table = np.array([(each.centre, each.width) for each in spreads], np.float32)
        centre, width = table.reshape(-1, 2)[which].T
        widths: Floats = ((scores.T - centre) / width).T
        return widths

    def whiten(self, faces: Floats) -> Floats:
        """Normalised, so that products are cosines."""
        return unit(self.whitening.apply(faces))

    def probes(self, faces: Floats) -> Probes:
        """The more a visit's frames differ, the shorter its mean and the lower its scores."""
        whitened, scale = self.whiten(faces), lengths_of(faces)
        # Without conditions, scores are not centred, so normalising would raise impostor scores.
        if self._conditions:
            scale = np.maximum(scale, VISIT_CAUTION)
        return Probes(whitened, self.whitening.apply(whitened) * scale[:, None], self._kept(faces))

    def seen(self, sightings: Sightings) -> Probes:
        """As a decision would score them now, but with the full caution of a small gallery."""
        probes = self.probes(sightings.probes)
        caution = cautions(self.calibration, sightings.quality, sightings.lengths)
        return probes._replace(queries=probes.queries * caution)

    @property
    def shared(self) -> float:
        """The cosine that different people's faces have in common."""
        return self.prior.centre if self.prior else 0

    def scaling(self, means: Floats) -> tuple[Floats, Floats]:
        """Each mean's gain, and its offset for each unit of `shared`."""
        lengths = lengths_of(means)
        gain = np.reciprocal(self.whitening.lengths(means, lengths))
        if self._conditions:
            gain *= lengths**MEAN_CAUTION
        # Normalising a mean also scales the component common to all faces; the offset undoes that.
        return gain, 1 - np.reciprocal(lengths)

    def references(self, means: Floats) -> References:
        gain, stretch = self.scaling(means)
        return References(means, gain, self.shared * stretch, self._kept(means))

    def _kept(self, faces: Floats) -> Floats:
        if not (known := self._conditions):
            return np.ones(len(faces), np.float32)
        kept: Floats = chances(known, faces) @ self._kept_by_condition
        return kept

    def scores(self, probes: Probes, references: References) -> Floats:
        """Probes × references."""
        scores: Floats = probes.queries @ references.means.T
        scores *= references.gain
        scores += references.offset
        scores *= np.maximum(probes.kept[:, None], references.kept)
        return scores

    def paired(self, probes: Probes, references: References) -> Floats:
        """Each probe against the reference beside it."""
        products = np.einsum("ij,ij->i", probes.queries, references.means)
        scores: Floats = products * references.gain + references.offset
        return scores * np.maximum(probes.kept, references.kept)
