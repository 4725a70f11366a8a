"""What a scorer is given and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from stillme.records import Floats, Integers, Mask, Threshold

if TYPE_CHECKING:
    from stillme.matching.calibration import Calibration

State = Mapping[str, NDArray[Any]]  # named arrays of numbers or of str; empty at first
NOBODY = -1


@dataclass(frozen=True)
class Columns:
    """Faces, one row each."""

    ids: Integers  # stable; rising with the order of storing
    vectors: Floats  # normalised
    lengths: Floats  # before normalising
    quality: Floats
    times: NDArray[np.float64]  # when seen, in seconds since 1970

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Integers | Mask | slice) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})


@dataclass(frozen=True)
class Holdings(Columns):
    """Templates, and faces in reserve. Sorted by person, then id.

    People are numbered from 0 without gaps, and each has at least one template.
    """

    person: Integers
    in_use: Mask  # is a template
    enrolled: Mask
    supervised: Mask  # enrolled or confirmed; the rest were learned
    sighting: Integers  # the id of the sighting that it came from, or NOBODY
    leans_on: Integers  # the id of the confirmed face that it was learned through, or NOBODY

    @property
    def confirmed(self) -> Mask:
        return self.supervised & ~self.enrolled

    @property
    def people(self) -> int:
        return int(self.person[-1]) + 1 if len(self) else 0

    def of(self, people: Integers) -> tuple[Holdings, Integers]:
        """The faces of these rising people, numbered afresh, and the rows that they came from."""
        rows = np.flatnonzero(np.isin(self.person, people))
        theirs = self.take(rows)
        return replace(theirs, person=np.searchsorted(people, theirs.person)), rows

    def enrolled_only(self) -> Holdings:
        return replace(self, in_use=self.enrolled).take(self.enrolled)


@dataclass(frozen=True)
class Sightings(Columns):
    """The buffer, in order of id. Sightings stay in it after an update, learned or not."""

    sources: NDArray[np.str_]  # "" when none was named
    claimed: Integers  # a person, or NOBODY
    fresh: Mask  # no update has seen it yet
    learnable: Mask  # false if ambiguous, unfit, or already made into somebody's face
    coherence: Floats  # the length of the mean of a visit's normalised frames; 1 for a photo

    @property
    def probes(self) -> Floats:
        """The vectors as they were scored."""
        probes: Floats = self.vectors * self.coherence[:, None]
        return probes


class Legibility(NamedTuple):
    """How well the model could read each probe's face."""

    quality: Floats
    lengths: Floats  # of the vectors, before normalising


class Matcher(Protocol):
    """Scores and thresholds for one gallery at one moment. Safe to share between threads."""

    def scores(
        self, probes: Floats, source: str = "", legibility: Legibility | None = None
    ) -> Floats:
        """Probes × people; higher is more alike. Rows do not affect each other.

        A probe is a normalised face, or the mean of a visit's. A decision passes `legibility`,
        for which a scorer may lower the scores.
        """

    def threshold(self, rate: float, source: str = "", *, identify: bool = False) -> Threshold:
        """The score that at most `rate` of strangers' attempts exceed.

        An attempt is against one claimed person, or with `identify` against everybody.
        """


class Scorer(Protocol):
    name: str

    def summarise(self, holdings: Holdings) -> Floats:
        """Profiles: k × people × length, all that matching needs of a person.

        Each vector is a normalised face or a mean of some, so the product of two is a mean cosine.
        A person's profile depends on their own faces alone, so the index can replace one at a
        time. If k varies between calls, the index pads by repeating the first vector.
        """

    def matcher(self, profiles: Floats, calibration: Calibration) -> Matcher: ...
