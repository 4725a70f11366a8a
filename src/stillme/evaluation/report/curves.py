"""Figures that average over runs: measures against batch, and DET curves."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from stillme.evaluation.report.style import (
    COLOURS,
    COLUMN_WIDTH,
    GREY,
    WIDTH,
    Line,
    Panel,
    legend_above,
    panels,
)
from stillme.evaluation.results import DET_RATES, Experiment
from stillme.evaluation.site.results import TEST_DAYS, SiteExperiment

_DET_TICKS = np.array([0.01, 0.1, 1, 5, 20, 50, 80, 95, 99])


class Measure(NamedTuple):
    figure: str
    label: str
    scale: float


EER = Measure("eer", "EER (%)", 100)
FNMR = Measure("fnmr", "FNMR at fixed FMR (%)", 100)
AUC = Measure("auc", "AUC (%)", 100)
IMPOSTORS = Measure("impostors", "Impostor templates (%)", 100)
MATCHING = Measure("match_seconds", "Matching (µs a probe)", 1e6)
STORAGE = Measure("template_bytes", "Templates stored (MB)", 1e-6)
MEASURES = (EER, FNMR, AUC, IMPOSTORS, MATCHING, STORAGE)


def headline_against_batch(experiment: Experiment) -> Figure:
    families, measure = panels(experiment), EER if experiment.headline == "eer" else FNMR
    figure = Figure((min(WIDTH, COLUMN_WIDTH * len(families)), 2.9))
    (row,) = figure.subplots(1, len(families), squeeze=False, sharey=True)
    _trends(row, families, measure)
    for axes, family in zip(row, families, strict=True):
        legend_above(axes, family)
    figure.supxlabel("Batches learned", fontsize="medium")
    return figure


def against_batch(experiment: Experiment) -> Figure:
    """A row for each measure and a column for each family; with one family, a grid of measures."""
    families = panels(experiment)
    if len(families) == 1:
        figure = Figure((WIDTH, 5))
        grid = figure.subplots(2, 3, squeeze=False).reshape(-1, 1)
        labels = [line.outcome.policy for line in families[0].lines]
    else:
        figure = Figure((WIDTH, 1.6 * len(MEASURES) + 1))
        grid = figure.subplots(
            len(MEASURES), len(families), squeeze=False, sharex=True, sharey="row"
        )
    for row, measure in zip(grid, MEASURES, strict=True):
        _trends(row, families, measure)
    if len(families) == 1:
        figure.legend(
            grid[0, 0].lines, labels, loc="outside upper center", ncols=min(len(labels), 7)
        )
    else:
        for axes, family in zip(grid[0], families, strict=True):
            legend_above(axes, family)
    figure.supxlabel("Batches learned", fontsize="medium")
    figure.align_ylabels()
    return figure


def against_day(site: SiteExperiment) -> Figure:
    errors = ("missed", "strangers_named", "wrongly_learned")
    figure = Figure((WIDTH, 2.9))
    row = figure.subplots(1, len(errors))
    row[0].axhline(100 * site.tuned_missed.rate, color=GREY, linestyle="--")
    for axes, error in zip(row, errors, strict=True):
        for place, (outcome, colour) in enumerate(zip(site.outcomes.values(), cycle(COLOURS))):
            rates = [100 * outcome.share(error, day).rate for day in TEST_DAYS]
            axes.plot(TEST_DAYS, rates, color=colour, marker="os^"[place // len(COLOURS) % 3])
        high = max(axes.get_ylim()[1], 1)
        axes.set_ylim(-high / 30, high)
        axes.set_ylabel(f"{error.replace('_', ' ').capitalize()} (%)")
    labels = ["frozen, tuned in hindsight", *site.outcomes]
    figure.legend(row[0].lines, labels, loc="outside upper center", ncols=min(len(labels), 6))
    figure.supxlabel("Day", fontsize="medium")
    return figure


def det_curves(experiment: Experiment) -> Figure:
    """On normal-deviate axes. A curve ends where no genuine score is missed any more."""
    families = panels(experiment)
    figure = Figure((min(WIDTH, 4.2 * len(families)), 3.5))
    (row,) = figure.subplots(1, len(families), squeeze=False, sharex=True, sharey=True)
    rates = ndtri(DET_RATES)
    for axes, family in zip(row, families, strict=True):
        for line in family.lines:
            misses = np.array([run.det for run in line.outcome.runs])
            low, high = ndtri(np.clip(np.quantile(misses, (0.25, 0.75), axis=0), 1e-6, 1 - 1e-6))
            axes.fill_between(rates, low, high, color=line.colour, alpha=0.12, linewidth=0)
            _plot(axes, line, rates, ndtri(misses.mean(0)), markevery=5)
        legend_above(axes, family)
    means = np.array([np.mean([r.det for r in o.runs], 0) for o in experiment.outcomes.values()])
    seen = ndtri(means[(means > 0) & (means < 1)])
    ticks, labels = ndtri(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS]
    row[0].set_xticks(ticks, labels)
    row[0].set_yticks(ticks, labels)
    row[0].set_xlim(rates[0], rates[-1])
    row[0].set_ylim(seen.min(initial=ticks[3]) - 0.15, seen.max(initial=ticks[2]) + 0.25)
    row[0].set_ylabel("FNMR (%)")
    figure.supxlabel("FMR (%)", fontsize="medium")
    return figure


def _trends(row: np.ndarray, families: list[Panel], measure: Measure) -> None:
    for axes, family in zip(row, families, strict=True):
        for line in family.lines:
            _trend(axes, line, measure)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    row[0].set_ylabel(measure.label)
    low, high = row[0].get_ylim()
    if measure == AUC:
        row[0].set_ylim(low, min(high, 100 + (100 - low) / 30))
    else:
        high = max(high, 1) if measure == IMPOSTORS else high
        row[0].set_ylim(max(low, -high / 30) if measure in (EER, FNMR) else -high / 30, high)


def _trend(axes: Axes, line: Line, measure: Measure) -> None:
    batches = np.arange(len(line.outcome.runs[0].cycles))
    spreads = [line.outcome.spread(measure.figure, batch) for batch in batches.tolist()]
    mean, deviation = np.array(spreads).T * measure.scale
    low, high = np.maximum(mean - deviation, 0), mean + deviation
    high = np.minimum(high, 100) if measure.scale == 100 else high
    axes.fill_between(batches, low, high, color=line.colour, alpha=0.12, linewidth=0)
    _plot(axes, line, batches, mean)


def _plot(axes: Axes, line: Line, x: np.ndarray, y: np.ndarray, markevery: int = 1) -> None:
    axes.plot(x, y, line.dashes, color=line.colour, marker=line.marker, markevery=markevery)
