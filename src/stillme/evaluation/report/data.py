"""The figures behind a report, as CSV, JSON and raw scores."""

import csv
import json
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from itertools import combinations
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from stillme.evaluation.metrics import person_eers
from stillme.evaluation.report import sites
from stillme.evaluation.report.verdict import verdict
from stillme.evaluation.results import (
    DET_RATES,
    Evaluation,
    Experiment,
    Figures,
    GroupFigures,
    Outcome,
    Run,
)
from stillme.records.text import spreadsheet_text

_KEY = ("model", "protocol", "p", "policy")
_COMPARED = ("eer", "fnmr", "fnir", "auc", "impostors")


def software() -> dict[str, str]:
    versions = {package: version(package) for package in ("stillme", "numpy", "openvino")}
    return versions | {"python": platform.python_version(), "machine": platform.machine()}


def write_tables(evaluation: Evaluation, folder: Path) -> None:
    summary = ((*key, *_spreads(outcome)) for key, outcome in _outcomes(evaluation))
    arms = (
        (*_key(experiment, policy), arm, *_spreads(outcome))
        for experiment in evaluation.experiments
        for policy, ablation in experiment.ablations.items()
        for arm, outcome in ablation.arms.items()
    )
    groups = (
        (*key, group, *(v for f in GroupFigures._fields for v in outcome.group_spread(group, f)))
        for key, outcome in _outcomes(evaluation)
        for group in outcome.groups
    )
    cycles = (
        (*key, number, cycle, *figures)
        for key, outcome in _outcomes(evaluation)
        for number, run in enumerate(outcome.runs)
        for cycle, figures in enumerate(run.cycles)
    )
    comparisons = (
        (*_key(experiment, first), second, figure, *experiment.difference(first, second, figure))
        for experiment in evaluation.experiments
        for first, second in combinations(experiment.outcomes, 2)
        for figure in _COMPARED
    )
    unusable = ((each.model, *photo) for each in evaluation.readings for photo in each.unusable)
    difference = ("against", "figure", "difference", "low", "high")
    _write_csv(folder / "summary.csv", (*_KEY, *_with_sd(Figures._fields)), summary)
    _write_csv(folder / "ablation.csv", (*_KEY, "update", *_with_sd(Figures._fields)), arms)
    _write_csv(folder / "groups.csv", (*_KEY, "group", *_with_sd(GroupFigures._fields)), groups)
    _write_csv(folder / "cycles.csv", (*_KEY, "run", "cycle", *Figures._fields), cycles)
    _write_csv(folder / "comparisons.csv", (*_KEY, *difference), comparisons)
    _write_csv(folder / "people.csv", (*_KEY, "number", "person", "eer"), _people(evaluation))
    _write_csv(folder / "unusable.csv", ("model", "photo", "reason"), unusable)
    days = (row for site in evaluation.sites for row in sites.rows(site))
    _write_csv(folder / "days.csv", sites.COLUMNS, days)


def write_json(evaluation: Evaluation, file: Path) -> None:
    experiments = [
        {name: getattr(experiment, name) for name in (*_KEY[:3], "people", "strangers", "photos")}
        | {
            "verdict": verdict(experiment, evaluation.options),
            "outcomes": [outcome_as_json(outcome) for outcome in experiment.outcomes.values()],
            "ablations": {
                policy: {arm: outcome_as_json(outcome) for arm, outcome in ablation.arms.items()}
                for policy, ablation in experiment.ablations.items()
            },
        }
        for experiment in evaluation.experiments
    ]
    document = {
        "repeat": {
            "dataset": evaluation.dataset,
            "models": [reading.model for reading in evaluation.readings],
            "policies": evaluation.policies,
            **asdict(evaluation.options),
        },
        "software": software(),
        "readings": [
            vars(reading) | {"names": len(reading.names), "unusable": len(reading.unusable)}
            for reading in evaluation.readings
        ],
        "notes": evaluation.notes,
        "det_rates": DET_RATES,
        "experiments": experiments,
        "sites": [line for site in evaluation.sites for line in sites.as_json(site)],
    }
    file.write_text(json.dumps(document, allow_nan=False) + "\n", "utf-8")


def is_ours(file: Path) -> bool:
    return file.is_file() and file.read_bytes().startswith(b'{"repeat": {"dataset": ')


def outcome_as_json(outcome: Outcome) -> dict[str, Any]:
    def named(figures: Figures | GroupFigures) -> dict[str, float | None]:
        return {name: v if isfinite(v) else None for name, v in figures._asdict().items()}

    runs = [
        {
            "cycles": [*map(named, run.cycles)],
            "result": named(run.result),
            "det": run.det,
            "groups": {group: named(figures) for group, figures in run.groups.items()},
        }
        for run in outcome.runs
    ]
    return vars(outcome) | {"runs": runs}


def outcome_from_json(saved: dict[str, Any]) -> Outcome:
    def numbers(named: dict[str, float | None]) -> dict[str, float]:
        return {name: np.nan if v is None else v for name, v in named.items()}

    runs = tuple(
        Run(
            tuple(Figures(**numbers(cycle)) for cycle in run["cycles"]),
            Figures(**numbers(run["result"])),
            tuple(run["det"]),
            groups={name: GroupFigures(**numbers(each)) for name, each in run["groups"].items()},
        )
        for run in saved["runs"]
    )
    return Outcome(saved["policy"], saved["scorer"], saved["capped"], runs)


def write_scores(evaluation: Evaluation, file: Path) -> None:
    """Arrays named EXPERIMENT/POLICY/RUN/..., each by its place in results.json."""
    arrays: dict[str, Any] = {}
    for number, experiment in enumerate(evaluation.experiments):
        names = np.array(_names(evaluation, experiment))
        for place, outcome in enumerate(experiment.outcomes.values()):
            for run, trace in enumerate(each.trace for each in outcome.runs if each.trace):
                arrays[f"{number}/{place}/{run}/people"] = names[trace.members]
                for cycle, scored in enumerate(trace.tests):
                    arrays[f"{number}/{place}/{run}/{cycle}/scores"] = scored.scores
                    arrays[f"{number}/{place}/{run}/{cycle}/owner"] = scored.owner
    np.savez(file, **arrays)


def summary_lines(experiment: Experiment) -> Iterator[dict[str, Any]]:
    """For `--json`: each policy's means over the runs."""

    def means(outcome: Outcome) -> dict[str, float]:
        return {figure: outcome.spread(figure).mean for figure in Figures._fields}

    for outcome in experiment.ranked():
        name = outcome.policy
        ablation = experiment.ablations.get(name)
        effects = experiment.effects(name) if ablation else {}
        yield {
            **dict(zip(_KEY, _key(experiment, name), strict=True)),
            **means(outcome),
            "against_frozen": experiment.difference(name)._asdict(),
            "ablation": {arm: means(each) for arm, each in ablation.arms.items()}
            if ablation
            else {},
            "effects": {part: change._asdict() for part, change in effects.items()},
            "groups": {
                group: {f: outcome.group_spread(group, f).mean for f in GroupFigures._fields}
                for group in outcome.groups
            },
        }


def _with_sd(figures: Sequence[str]) -> list[str]:
    return [figure + suffix for figure in figures for suffix in ("", "_sd")]


def _spreads(outcome: Outcome) -> list[float]:
    return [value for figure in Figures._fields for value in outcome.spread(figure)]


def _key(experiment: Experiment, policy: str) -> tuple[object, ...]:
    return experiment.model, experiment.protocol, experiment.p, policy


def _outcomes(evaluation: Evaluation) -> Iterator[tuple[tuple[object, ...], Outcome]]:
    for experiment in evaluation.experiments:
        for policy, outcome in experiment.outcomes.items():
            yield _key(experiment, policy), outcome


def _names(evaluation: Evaluation, experiment: Experiment) -> tuple[str, ...]:
    return next(each.names for each in evaluation.readings if each.model == experiment.model)


def _people(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    for experiment in evaluation.experiments:
        names = _names(evaluation, experiment)
        for policy, outcome in experiment.outcomes.items():
            if trace := outcome.runs[0].trace:
                eers = person_eers(trace.counted.scores, trace.counted.owner).tolist()
                for column, member in enumerate(trace.members):
                    yield *_key(experiment, policy), column + 1, names[member], eers[column]


def _write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.8g}" if isfinite(value) else ""
        return spreadsheet_text(value) if isinstance(value, str) else value

    with file.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as stream:
        csv.writer(stream).writerows([header, *(map(cell, row) for row in rows)])
