"""What the site protocol counted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from stillme.evaluation.ablation import Ablation

DAYS = 90
TEST_DAYS = (0, 1, 3, 7, 14, 30, 45, 60, 75, DAYS)  # day 0 is before any visit


@dataclass(frozen=True)
class Share:
    cases: int
    out_of: int

    @classmethod
    def of(cls, truths: ArrayLike) -> Share:
        return cls(int(np.count_nonzero(truths)), np.size(truths))

    @classmethod
    def pooled(cls, shares: Iterable[Share]) -> Share:
        every = list(shares)
        return cls(sum(each.cases for each in every), sum(each.out_of for each in every))

    @property
    def rate(self) -> float:
        return self.cases / self.out_of if self.out_of else nan


@dataclass(frozen=True)
class DayErrors:
    """`identify` on the test frames, at the gallery's own threshold."""

    missed: Share  # members not given their own name
    misnamed: Share  # members given another's
    strangers_named: Share
    regular_named: Share  # the regular stranger, who also counts among the strangers
    wrongly_learned: Share  # of the learned templates

    @classmethod
    def pooled(cls, errors: Iterable[DayErrors]) -> DayErrors:
        return cls(*map(Share.pooled, zip(*(vars(each).values() for each in errors), strict=True)))

    @property
    def rates(self) -> list[float]:
        return [share.rate for share in vars(self).values()]


ERRORS = tuple(error.name for error in fields(DayErrors))


@dataclass(frozen=True)
class SiteOutcome:
    """One policy's runs. Each is another site, with its errors on each of `TEST_DAYS`."""

    policy: str
    scorer: str
    runs: tuple[Mapping[int, DayErrors], ...] = field(repr=False)
    groups: Mapping[str, DayErrors] = field(default_factory=dict)  # all runs, on the last day

    def values(self, error: str) -> list[float]:
        """A field of `DayErrors` as a rate, on each run's last day."""
        return [getattr(run[DAYS], error).rate for run in self.runs]

    def share(self, error: str, day: int | None = None) -> Share:
        """A field of `DayErrors` over all runs, on one day or on all."""
        days = TEST_DAYS if day is None else (day,)
        return Share.pooled(getattr(run[day], error) for run in self.runs for day in days)

    def on(self, day: int) -> DayErrors:
        return DayErrors.pooled(run[day] for run in self.runs)

    @property
    def worst_rise(self) -> float:
        """The most by which any one site's share of missed members ever exceeded its first."""
        return max(run[day].missed.rate - run[0].missed.rate for run in self.runs for day in run)


@dataclass(frozen=True)
class SiteExperiment:
    """One model, size of site and p."""

    title: str
    model: str
    members: int
    p: int
    camera: str
    frames: int  # with a face
    faceless: int
    tuned: tuple[Share, ...]  # in each run, members missed by a frozen gallery tuned in hindsight
    outcomes: Mapping[str, SiteOutcome] = field(repr=False)
    ablations: Mapping[str, Ablation[SiteOutcome]] = field(default_factory=dict, repr=False)

    @property
    def tuned_missed(self) -> Share:
        return Share.pooled(self.tuned)
