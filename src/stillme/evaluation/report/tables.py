"""The report's tables, for the page, the terminal and LaTeX alike."""

from typing import NamedTuple

from stillme.evaluation.options import Options
from stillme.evaluation.report.formats import (
    in_words,
    number,
    percent,
    percent_with_deviation,
    points,
)
from stillme.evaluation.report.verdict import fnmr_name, headline_name
from stillme.evaluation.results import BASELINE, FPIR, Experiment, Outcome
from stillme.evaluation.site.results import DAYS, ERRORS, TEST_DAYS, SiteExperiment

_JUDGEMENTS = {-1: "better", 0: "no clear difference", 1: "worse"}
_NOTATION = "Changes are in points, and deviations are over runs."
_IN_FORCE = {
    "In force: FMR": "fmr_in_force",
    "FNMR": "fnmr_in_force",
    "FPIR": "fpir_in_force",
    "FNIR": "fnir_in_force",
}
_SITE_ERRORS = [f"{in_words(error).capitalize()} (%)" for error in ERRORS]


class Table(NamedTuple):
    name: str  # for its file
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: tuple[int, ...] = (0,)  # aligned left


def main_tables(experiment: Experiment, options: Options) -> list[Table]:
    tables = (make(experiment, options) for make in (_summary, _ablation, _groups))
    return [table for table in tables if table.rows]


def detail_tables(experiment: Experiment, options: Options) -> list[Table]:
    return [_errors(experiment, options), _costs(experiment)]


def site_tables(site: SiteExperiment) -> list[Table]:
    tables = (make(site) for make in (_days, _site_ablation, _site_groups))
    return [table for table in tables if table.rows]


def _summary(experiment: Experiment, options: Options) -> Table:
    header = [
        "Policy",
        f"{headline_name(experiment, options)} (%)",
        "Change [95% interval]",
        "Judgement",
        "Impostors (%)",
        "Templates a person",
    ]
    rows = []
    for outcome in experiment.ranked():
        difference, compared = experiment.difference(outcome.policy), outcome.policy != BASELINE
        rows.append(
            [
                outcome.policy + " (no cap)" * (not outcome.capped),
                percent_with_deviation(outcome.spread(experiment.headline)),
                points(difference) if compared else "",
                _JUDGEMENTS[difference.sign] if compared else "baseline",
                percent_with_deviation(outcome.spread("impostors")),
                f"{outcome.spread('templates').mean / experiment.people:.1f}",
            ]
        )
    caption = f"Each policy, with its scorer, against {BASELINE}. {_NOTATION}"
    return Table("summary", caption, header, rows, (0, 3))


def _ablation(experiment: Experiment, options: Options) -> Table:
    figure = experiment.headline
    header = ["Policy", "Update", headline_name(experiment, options), "Change [95% interval]"]
    rows = [
        [
            name,
            in_words(arm),
            percent_with_deviation(outcome.spread(figure)),
            points(ablation.difference(arm, "no_update", figure)) * (arm != "no_update"),
            *_means(outcome, _IN_FORCE),
        ]
        for name, ablation in experiment.ablations.items()
        for arm, outcome in ablation.arms.items()
    ]
    caption = (
        "Calibration and learning apart, with the policy's own scorer throughout (%). "
        "In force: at the thresholds that the gallery itself would use. For a policy that "
        f"calibrates, the verdict on learning compares both with calibration alone. {_NOTATION}"
    )
    return Table("ablation", caption, [*header, *_IN_FORCE], rows, (0, 1))


def _groups(experiment: Experiment, options: Options) -> Table:
    rates = {"EER": "eer", "FNMR": "fnmr", "FMR": "fmr", "FMR within group": "fmr_within"}
    columns = [*rates.values(), *_IN_FORCE.values()]
    rows = [
        [
            name,
            group,
            *(f"{outcome.group_spread(group, n).mean:.0f}" for n in ("people", "genuine")),
            *(percent(outcome.group_spread(group, figure).mean) for figure in columns),
        ]
        for name, outcome in experiment.outcomes.items()
        if name == BASELINE or name in experiment.ablations
        for group in outcome.groups
    ]
    caption = (
        "Errors by the probe's group (%). FNMR and FMR are at one threshold for all groups, "
        f"where the overall FMR is {100 * options.false_accept_rate:g}%."
    )
    header = ["Policy", "Group", "People", "Genuine scores", *rates, *_IN_FORCE]
    return Table("groups", caption, header, rows, (0, 1))


def _errors(experiment: Experiment, options: Options) -> Table:
    columns = {
        "EER": "eer",
        "EER a person: mean": "person_eer_mean",
        "deviation": "person_eer_deviation",
        "AUC": "auc",
        fnmr_name(options): "fnmr",
        f"FNIR at FPIR {100 * FPIR:g}%": "fnir",
        **_IN_FORCE,
    }
    rows = [[outcome.policy, *_means(outcome, columns)] for outcome in experiment.ranked()]
    return Table("errors", "Errors on the counted batches (%).", ["Policy", *columns], rows)


def _costs(experiment: Experiment) -> Table:
    columns = {
        "Impostors before selection, %": ("impostors_before", 100),
        "after, %": ("impostors", 100),
        "People without a cluster": ("clusterless", 1),
        "Templates, MB": ("template_bytes", 1e-6),
        "State, MB": ("state_bytes", 1e-6),
        "Matching, µs a probe": ("match_seconds", 1e6),
        "Update, ms": ("update_seconds", 1e3),
    }

    def cells(outcome: Outcome) -> list[str]:
        return [number(outcome.spread(name).mean * scale) for name, scale in columns.values()]

    rows = [[outcome.policy, outcome.scorer, *cells(outcome)] for outcome in experiment.ranked()]
    caption = "After the last update. Times are processor time; a dash was not measured."
    return Table("costs", caption, ["Policy", "Scorer", *columns], rows, (0, 1))


def _means(outcome: Outcome, columns: dict[str, str]) -> list[str]:
    return [percent(outcome.spread(figure).mean) for figure in columns.values()]


def _days(site: SiteExperiment) -> Table:
    rows = [["frozen, tuned in hindsight", "any", percent(site.tuned_missed.rate)]]
    rows[0] += [""] * (len(ERRORS) - 1)
    for name, outcome in site.outcomes.items():
        for day in TEST_DAYS:
            rows.append([name, str(day or "0, no update"), *map(percent, outcome.on(day).rates)])
    caption = "Errors of identify on each test day, over all sites."
    return Table("days", caption, ["Policy", "Day", *_SITE_ERRORS], rows, (0, 1))


def _site_ablation(site: SiteExperiment) -> Table:
    rows = [
        [name, in_words(arm), *map(percent, outcome.on(DAYS).rates)]
        for name, ablation in site.ablations.items()
        for arm, outcome in ablation.arms.items()
    ]
    caption = f"Calibration and learning apart, on day {DAYS}."
    return Table("ablation", caption, ["Policy", "Update", *_SITE_ERRORS], rows, (0, 1))


def _site_groups(site: SiteExperiment) -> Table:
    rows = [
        [
            name,
            group,
            *(str(share.out_of) for share in (each.missed, each.strangers_named)),
            *map(percent, each.rates),
        ]
        for name, outcome in site.outcomes.items()
        for group, each in outcome.groups.items()
    ]
    header = ["Policy", "Group", "Members' frames", "Strangers' frames", *_SITE_ERRORS]
    return Table("groups", f"Errors by the frame's group, on day {DAYS}.", header, rows, (0, 1))
