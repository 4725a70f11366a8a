"""What an evaluation measured. Rates are shares, from 0 to 1; NaN means not measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stillme.evaluation.ablation import Ablation
from stillme.evaluation.intervals import Interval, Summary, paired_interval, spread
from stillme.evaluation.options import Options
from stillme.evaluation.site.results import SiteExperiment
from stillme.records import Floats, Integers

BASELINE = "frozen"
FPIR = 0.01
DET_RATES = tuple(10 ** (step / 10) for step in range(-40, -2))


class Figures(NamedTuple):
    """A gallery after some number of updates."""

    eer: float
    person_eer_mean: float
    person_eer_deviation: float
    auc: float
    fnmr: float  # at an FMR of `false_accept_rate`
    fnir: float  # at `FPIR`
    fmr_in_force: float  # these four: at the thresholds that the gallery itself would use
    fnmr_in_force: float
    fpir_in_force: float
    fnir_in_force: float
    impostors_before: float  # among templates and admitted sightings, before selection
    impostors: float  # among templates
    clusterless: float  # people with no cluster to themselves
    templates: float
    template_bytes: float
    state_bytes: float
    match_seconds: float  # processor time to score one probe against everybody
    update_seconds: float


class GroupFigures(NamedTuple):
    """The counted probes of one group."""

    people: float
    genuine: float  # scores
    impostor: float
    eer: float
    fnmr: float  # these three: at the threshold that gives `false_accept_rate` over all groups
    fmr: float
    fmr_within: float  # against the group's own members only
    fmr_in_force: float
    fnmr_in_force: float
    fpir_in_force: float
    fnir_in_force: float


class Scored(NamedTuple):
    faces: Integers  # rows of the set
    owner: Integers  # each one's column, or −1 for a stranger
    scores: Floats


@dataclass(frozen=True)
class Trace:
    """A run's arrays."""

    members: Integers  # the set's person for each column
    tests: list[Scored]  # after 0, 1, ... updates
    counted: Scored
    kept: Integers  # the faces that were templates at the end
    keepers: Integers  # whose


@dataclass(frozen=True)
class Run:
    cycles: tuple[Figures, ...]
    result: Figures  # errors over the counted batches; the rest after the last update
    det: tuple[float, ...]  # FNMR at each of `DET_RATES`
    trace: Trace | None = field(default=None, repr=False)  # of the first run, or all on request
    groups: Mapping[str, GroupFigures] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """One policy's runs."""

    policy: str
    scorer: str
    capped: bool
    runs: tuple[Run, ...] = field(repr=False)

    def values(self, figure: str, cycle: int | None = None) -> list[float]:
        """A field of `Figures` in each run: its result, or its value after `cycle` updates."""
        chosen = (run.result if cycle is None else run.cycles[cycle] for run in self.runs)
        return [getattr(figures, figure) for figures in chosen]

    def spread(self, figure: str, cycle: int | None = None) -> Summary:
        return spread(self.values(figure, cycle))

    @property
    def groups(self) -> list[str]:
        return sorted({group for run in self.runs for group in run.groups})

    def group_spread(self, group: str, figure: str) -> Summary:
        """A field of `GroupFigures`, over the runs that tested the group."""
        return spread([getattr(r.groups[group], figure) for r in self.runs if group in r.groups])


class Sketch(NamedTuple):
    """The first run's faces on a plane that shows a few look-alike members."""

    members: Integers
    faces: Integers
    owner: Integers
    points: Floats


def title_of(model: str, protocol: str, p: int) -> str:
    return f"{model}, {protocol} protocol, p = {p}"


@dataclass(frozen=True)
class Experiment:
    """One model, protocol and p."""

    model: str
    protocol: str
    p: int
    people: int
    strangers: int
    photos: int  # in one run
    outcomes: Mapping[str, Outcome] = field(repr=False)
    sketch: Sketch | None = field(default=None, repr=False)
    method: str = field(default="", repr=False)
    ablations: Mapping[str, Ablation[Outcome]] = field(default_factory=dict, repr=False)

    @property
    def title(self) -> str:
        return title_of(self.model, self.protocol, self.p)

    @property
    def headline(self) -> str:
        """The figure by which policies are ranked."""
        return "fnmr" if self.protocol == "drift" else "eer"

    def ranked(self) -> list[Outcome]:
        return sorted(self.outcomes.values(), key=lambda o: np.mean(o.values(self.headline)))

    @property
    def best(self) -> str | None:
        """Of the capped policies, if any: the first in rank, preferring a clear gain."""
        rivals = [outcome for outcome in self.ranked() if outcome.policy != BASELINE]
        names = [outcome.policy for outcome in [each for each in rivals if each.capped] or rivals]
        return min(names, key=lambda name: self.difference(name).sign >= 0, default=None)

    def effects(self, policy: str) -> dict[str, Interval]:
        """What learning, calibration and the scorer each add to the change from the baseline."""
        ablation, baseline = self.ablations[policy], self.outcomes[BASELINE]
        effects = ablation.effects(self.headline)
        if ablation.no_update.scorer != baseline.scorer:
            pair = (outcome.values(self.headline) for outcome in (ablation.no_update, baseline))
            effects["scoring"] = paired_interval(*pair)
        return effects

    def difference(self, first: str, second: str = BASELINE, figure: str = "") -> Interval:
        figure = figure or self.headline
        return paired_interval(*(self.outcomes[name].values(figure) for name in (first, second)))


class Unusable(NamedTuple):
    photo: str
    reason: str


@dataclass(frozen=True)
class ModelReading:
    """The faces that one model found in the set."""

    model: str
    signature: str
    checksum: str  # of the vectors and their labels, to tell whether a repeat had the same input
    length: int
    usable: int
    names: tuple[str, ...] = field(repr=False)
    unusable: tuple[Unusable, ...] = field(repr=False)


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    options: Options
    policies: tuple[str, ...]  # as `find_policy` takes them
    readings: tuple[ModelReading, ...]
    experiments: tuple[Experiment, ...]
    notes: tuple[str, ...] = ()  # what was left out, and why
    sites: tuple[SiteExperiment, ...] = ()  # the site protocol's experiments
