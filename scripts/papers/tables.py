"""The tables of docs/result-tables.md, of whichever settings were measured."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from papers.measuring import (
    ABLATED,
    CLAIMED,
    DEFAULT,
    DRIFT,
    FEW,
    PAPER,
    PLAN,
    PROPOSED,
    RIVALS,
    SETS,
    SIZES,
    TIMED,
    Results,
    Setting,
)
from papers.page import Table

from stillme.evaluation import Experiment
from stillme.evaluation.ablation import ARMS
from stillme.evaluation.report.formats import (
    in_words,
    number,
    percent,
    percent_with_deviation,
    points,
)
from stillme.evaluation.site.results import Share

NEAR_ZERO = 0.01
Rows = list[list[str]]


def tables(results: Results, sites: list[dict[str, Any]]) -> Iterator[Table]:
    paper, drift, ablated = ([s for s in part if s in results] for part in (PAPER, DRIFT, ABLATED))
    judged = (
        "`kmeans` and `mdist`. Yes: both are clearly on the claimed side. No: at least one is "
        "clearly on the other.\nThe first column compares means with 1%."
    )
    kept = "The share of templates that show somebody else, after the last update."
    yield Table("Sets", "Counts are of the first run.", sizes(results))
    yield Table("Paper protocol: claims", judged, claims(results, paper))
    yield Table("Paper protocol: EER", "After the last update.", by_policy(results, paper, "eer"))
    yield Table("Paper protocol: impostors", kept, by_policy(results, paper, "impostors"))
    yield Table("Paper protocol: effect of p", "EER.", effect_of_p(results, paper))
    yield Table(
        "Paper protocol: labelling by claim",
        "`cmeans` minus `self-update`, with a tenth of the claims false. The last column is for "
        "the first update.",
        claims_of_2015(results, paper),
    )
    if TIMED in results:
        caption = f"{TIMED.title}, p = {TIMED.p}, after the first update → after the fifth."
        storage = {"Templates, MB": ("template_bytes", 1e-6)}
        times = {"Matching, ms a probe": ("match_seconds", 1e3), "Update, s": ("update_seconds", 1)}
        yield Table("Storage", caption, costs(results, storage))
        caption += " Processor time of one run.\nThe refit of `pca` is in neither column."
        yield Table("Time", caption, costs(results, times), timed=True)
    yield Table("Drift protocol: claims", judged, claims(results, drift))
    for pair in (("lfw", "yale-b"), ("fgnet", "orl")):
        names, part = " and ".join(map(SETS.get, pair)), [s for s in drift if s.data in pair]
        errors, impostors = (by_policy(results, part, figure) for figure in ("fnmr", "impostors"))
        yield Table(f"Drift protocol: FNMR on {names}", "At an FMR of 0.1%.", errors)
        yield Table(f"Drift protocol: impostors on {names}", kept, impostors)
    yield Table(
        "The default policy",
        f"`{DEFAULT}` with SFace: EER for the paper protocol, FNMR at FMR 0.1% for drift. All "
        "columns but\n`frozen` use its own scorer.",
        arms(results, ablated),
    )
    yield Table(
        "The default policy: what helps",
        "The steps from `frozen` to both, and the result at the gallery's own thresholds.",
        effects(results, ablated),
    )
    yield Table(
        "Small sites",
        f"`{DEFAULT}` with SFace through the `cheap` camera, pooled over five sites of each size.",
        small_sites(sites),
    )


def lower(
    experiment: Experiment, firsts: tuple[str, ...], seconds: tuple[str, ...], figure: str = ""
) -> str:
    """Whether every first is clearly lower than every second, or any is clearly higher."""
    signs = {experiment.difference(*pair, figure).sign for pair in product(firsts, seconds)}
    return "**no**" if 1 in signs else "yes" if signs == {-1} else "unclear"


def near_zero(experiment: Experiment) -> str:
    worst = max(experiment.outcomes[name].spread("impostors").mean for name in PROPOSED)
    return "yes" if worst < NEAR_ZERO else "**no**"


CLAIMS: dict[str, Callable[[Experiment], str]] = {
    "Impostors under 1%": near_zero,
    "Errors below no update": lambda found: lower(found, PROPOSED, ("frozen",)),
    "DEND has more impostors": lambda found: lower(found, PROPOSED, ("dend",), "impostors"),
    "DEND has more errors": lambda found: lower(found, PROPOSED, ("dend",)),
    **{
        f"Errors below `{rival}`": lambda found, rival=rival: lower(found, PROPOSED, (rival,))
        for rival in RIVALS
    },
}


def by_policy(results: Results, settings: list[Setting], figure: str) -> Rows:
    rows = [["Policy", *(setting.title for setting in settings)]]
    for name in PLAN[settings[0]] if settings else ():
        found = [results[setting].outcomes[name].spread(figure) for setting in settings]
        cells = (
            percent(s.mean) if figure == "impostors" else percent_with_deviation(s) for s in found
        )
        rows.append([f"`{name}`", *cells])
    return rows


def sizes(results: Results) -> Rows:
    rows = [["", "People", "Strangers", "Photos"]]
    for setting, found in results.items():
        if setting.cropped or setting.model == "sface":
            name = f"{SETS[setting.data]}{' whole' * setting.cropped}, {setting.protocol}"
            counts = map(str, (found.people, found.strangers, found.photos))
            rows.append([f"{name}, p = {setting.p}", *counts])
    return rows


def claims(results: Results, settings: list[Setting]) -> Rows:
    rows = [[s.title, *(check(results[s]) for check in CLAIMS.values())] for s in settings]
    return [["", *CLAIMS], *rows]


def claims_of_2015(results: Results, settings: list[Setting]) -> Rows:
    columns = {"EER": "eer", "AUC": "auc", "Impostors": "impostors"}
    rows = [["", *columns, "Impostors of `cmeans` before → after selection"]]
    for setting in settings:
        found = results[setting]
        changes = (points(found.difference(*CLAIMED[::-1], figure)) for figure in columns.values())
        stages = (
            found.outcomes[CLAIMED[1]].spread(f, 1).mean for f in ("impostors_before", "impostors")
        )
        rows.append([setting.title, *changes, " → ".join(map(percent, stages))])
    return rows


def effect_of_p(results: Results, settings: list[Setting]) -> Rows:
    rows = [["", "p", *(f"`{name}`" for name in FEW)]]
    for setting in settings:
        found = [results[setting._replace(p=p)].outcomes for p in SIZES[setting.data]]
        cells = (" / ".join(percent(f[name].spread("eer").mean) for f in found) for name in FEW)
        rows.append([setting.title, " / ".join(map(str, SIZES[setting.data])), *cells])
    return rows


def costs(results: Results, columns: dict[str, tuple[str, float]]) -> Rows:
    rows = [["Policy", *columns]]
    for name in (*FEW, "self-update", *RIVALS):
        found = results[TIMED].outcomes[name]
        cells = (
            " → ".join(number(found.spread(f, n).mean * by) for n in (1, 5))
            for f, by in columns.values()
        )
        rows.append([f"`{name}`", *cells])
    return rows


def arms(results: Results, settings: list[Setting]) -> Rows:
    rows = [["", "`frozen`", *(in_words(arm).capitalize() for arm in ARMS)]]
    for setting in settings:
        found = results[setting]
        outcomes = found.outcomes["frozen"], *found.ablations[DEFAULT].arms.values()
        cells = (percent_with_deviation(outcome.spread(found.headline)) for outcome in outcomes)
        rows.append([f"{SETS[setting.data]}, {setting.protocol}", *cells])
    return rows


def effects(results: Results, settings: list[Setting]) -> Rows:
    parts = ("scoring", "calibration", "learning")
    figures = {"Impostors": "impostors", "FMR": "fmr_in_force", "FNMR": "fnmr_in_force"}
    rows = [["", *map(str.capitalize, parts), *figures]]
    for setting in settings:
        found = results[setting]
        steps = (points(found.effects(DEFAULT)[part]) for part in parts)
        means = (percent(found.outcomes[DEFAULT].spread(f).mean) for f in figures.values())
        rows.append([f"{SETS[setting.data]}, {setting.protocol}", *steps, *means])
    return rows


def small_sites(sites: list[dict[str, Any]]) -> Rows:
    def rate(*shares: dict[str, int], digits: int = 1) -> str:
        return f"{100 * Share.pooled(Share(**share) for share in shares).rate:.{digits}f}"

    def column(site: dict[str, Any]) -> dict[str, str]:
        days = {each["day"]: each for each in site["days"]}
        return {
            "Missed: frozen, tuned in hindsight": rate(site["tuned_missed"]),
            "Missed: day 0 (no update)": rate(days[0]["missed"]),
            **{f"Missed: day {day}": rate(days[day]["missed"]) for day in (1, 7, 30, 90)},
            **{
                f"Missed: day 90, {in_words(arm)}": rate(site["ablation"][arm]["missed"])
                for arm in ("calibration_alone", "learning_alone")
            },
            **{
                f"{name}, all days": rate(*(day[error] for day in days.values()), digits=2)
                for name, error in (
                    ("Strangers named", "strangers_named"),
                    ("Misnamed", "misnamed"),
                )
            },
            "Wrongly learned, day 90": "{cases} of {out_of}".format(**days[90]["wrongly_learned"]),
            "Members' test frames": f"{days[0]['missed']['out_of']:,}",
        }

    columns = [*map(column, sites)]
    header = ["", *(f"{s['members']} member{'s' * (s['members'] > 1)}" for s in sites)]
    return [header, *([name, *(c[name] for c in columns)] for name in (columns or [{}])[0])]
