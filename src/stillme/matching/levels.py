"""Plain cosines between faces, for the checks that do not go through a scorer."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from stillme.matching.constants import PRIOR_PEOPLE
from stillme.matching.protocol import NOBODY
from stillme.matching.tails import SAMPLED_PEOPLE
from stillme.matching.vectors import unit
from stillme.records import Floats, ImpostorTable, Integers, Mask

SAME_VECTOR = 0.999
_RATES = (0.5, 1e-1, 1e-2, 3e-3, 1e-3, 1e-4, 1e-5)
_TYPICAL_DEVIATION = 0.1  # of impostors' cosines, for face embeddings of 128 to 512 values
_CELLS = 2**24  # of a matrix of cosines held at once


@dataclass(frozen=True)
class CosineLevels:
    """Levels of resemblance, on the scale of one model."""

    table: ImpostorTable
    measured: bool = True  # false while it is only a guess

    @classmethod
    def of(cls, table: ImpostorTable | None, one_each: Floats) -> CosineLevels:
        """From the model's table, or else from one vector for each person."""
        if table is not None:
            return cls(table)
        sample = unit(one_each[:SAMPLED_PEOPLE])
        cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
        if measured := len(sample) >= PRIOR_PEOPLE:
            mean, deviation = float(cosines.mean()), float(cosines.std())
        else:  # guess low, which erases more and refuses less
            mean = max(float(cosines.min()), 0.0) if len(cosines) else 0.0
            deviation = _TYPICAL_DEVIATION * (1 - mean)
        scores = tuple(min(mean - deviation * NormalDist().inv_cdf(r), 1.0) for r in _RATES)
        return cls(ImpostorTable(_RATES, scores, mean, deviation), measured)

    @property
    def loose(self) -> float:
        return self.table.score_at(1e-2)

    @property
    def close(self) -> float:
        return self.table.score_at(1e-3)

    @property
    def sure(self) -> float:
        return self.table.score_at(1e-5)

    @property
    def same_photo(self) -> float:
        return min(1 - (1 - self.sure) / 5, SAME_VECTOR) if self.measured else SAME_VECTOR

    def to_mean(self, probes: Floats, faces: Floats) -> Floats:
        """The cosine to the mean face, on the scale of single pairs.

        The component common to all faces is left out when the mean is normalised.
        """
        mean, shared = faces.mean(0), np.float32(self.table.mean)
        cosines: Floats = shared + (probes @ mean - shared) / max(np.linalg.norm(mean), 1e-6)
        return cosines

    def likeness(self, probes: Floats, faces: Floats) -> Floats:
        """The cosine to the nearest of a person's faces, or to their mean if that is higher."""
        likeness: Floats = np.maximum(nearest_cosine(probes, faces), self.to_mean(probes, faces))
        return likeness

    def strays(self, known: Floats, new: Floats) -> Mask:
        """New faces that resemble neither the known ones nor any new one that does.

        With none known, the most central new face stands for the person.
        """
        joined = np.zeros(len(new), bool)
        if not len(known):
            joined[(new @ new.sum(0)).argmax()] = True
        plausible = self.table.score_at(3e-3)
        while not joined.all():
            group = np.concatenate([known, new[joined]])
            alike = (self.to_mean(new, group) > plausible) | (
                nearest_cosine(new, group) > self.sure
            )
            if not (alike & ~joined).any():
                break
            joined |= alike
        return ~joined

    def resembling(self, probes: Floats, faces: Floats, seen: Floats) -> Mask:
        """Probes that might show the person who has `faces`, and has been `seen`."""
        to_means = (self.to_mean(probes, group) for group in (faces, np.concatenate([faces, seen])))
        resembles: Mask = np.max([nearest_cosine(probes, faces), *to_means], axis=0) > self.loose
        return resembles

    def excluded(
        self, faces: Floats, own: Floats, rejected: Floats, undone: Floats, margin: float = 0.0
    ) -> Mask:
        """For one person: copies of an undone face, and faces more like a rejected one."""
        to_rejected = nearest_cosine(faces, rejected)
        other = to_rejected > np.maximum(nearest_cosine(faces, own) + margin, self.loose)
        copies = np.maximum(to_rejected, nearest_cosine(faces, undone)) > self.same_photo
        excluded: Mask = other | copies
        return excluded


def nearest_cosine(probes: Floats, faces: Floats) -> Floats:
    cosines: Floats = (probes @ faces.T).max(1, initial=-1)
    return cosines


def closest_people(probes: Floats, profiles: Floats, own: Integers) -> tuple[Integers, Floats]:
    """For each probe, the most alike person other than its `own`, and their cosine."""
    people = np.full(len(probes), NOBODY)
    if not profiles.shape[1]:
        return people, np.full(len(probes), -1, np.float32)
    stride = max(1, _CELLS // profiles.shape[1])
    for start in range(0, len(probes), stride):
        rows = slice(start, start + stride)
        block = probes[rows] @ profiles[0].T
        for layer in profiles[1:]:
            np.maximum(block, probes[rows] @ layer.T, out=block)
        known = np.flatnonzero(own[rows] != NOBODY)
        block[known, own[rows][known]] = -1
        people[rows] = block.argmax(1)
    # Profiles are means of faces, and shorter than 1.
    cosines = np.einsum("kij,ij->ki", unit(profiles[:, people]), probes).max(0)
    return people, np.where(people == own, np.float32(-1), cosines)


def earlier_copies(vectors: Floats, level: float) -> Integers:
    """For each row, the first earlier row that is at least this alike, or NOBODY."""
    alike = np.tril(vectors @ vectors.T >= level, -1)
    return np.where(alike.any(1), alike.argmax(1), NOBODY)
