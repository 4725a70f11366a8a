"""An experiment's result in words."""

from collections.abc import Mapping
from math import isinf

from stillme.evaluation.intervals import Interval
from stillme.evaluation.options import Options
from stillme.evaluation.report.formats import percent, points
from stillme.evaluation.results import BASELINE, Experiment
from stillme.evaluation.site.results import DAYS, SiteExperiment
from stillme.records import Settings

_EFFECTS = {-1: "helps", 0: "makes no clear difference", 1: "does harm"}


def headline_name(experiment: Experiment, options: Options) -> str:
    return "EER" if experiment.headline == "eer" else fnmr_name(options)


def fnmr_name(options: Options) -> str:
    return f"FNMR at FMR {100 * options.false_accept_rate:g}%"


def verdict(experiment: Experiment, options: Options) -> str:
    """Which parts of the best policy help, and how the other policies compare."""
    metric, best = headline_name(experiment, options), experiment.best

    def errors(policy: str) -> str:
        return f"{percent(experiment.outcomes[policy].spread(experiment.headline).mean)}%"

    if best is None:
        return f"With no update, {metric} is {errors(BASELINE)}."
    sentences = [
        _effects(best, experiment.effects(best)),
        f"{metric} is {errors(BASELINE)} with {BASELINE} and {errors(best)} with {best}.",
    ]
    if Settings.policy in experiment.outcomes and best != Settings.policy:
        sentences.append(
            f"With the default policy, {Settings.policy}, it is {errors(Settings.policy)}."
        )
    if (share := experiment.outcomes[best].spread("impostors").mean) > 0:
        sentences.append(f"Of the templates that {best} kept, {percent(share)}% are impostors.")
    signs = {each.policy: experiment.difference(each.policy).sign for each in experiment.ranked()}
    if signs[best] >= 0 and (uncapped := [name for name in signs if signs[name] < 0]):
        sentences.append(f"Better than {BASELINE}, but with no cap: {', '.join(uncapped)}.")
    if worse := [name for name in signs if signs[name] > 0]:
        sentences.append(f"Worse than {BASELINE}: {', '.join(worse)}.")
    return " ".join(sentences)


def site_verdict(site: SiteExperiment) -> str:
    sentences = []
    for name, outcome in site.outcomes.items():
        if name in site.ablations:
            sentences.append(_effects(name, site.ablations[name].effects("missed")))
        first, last = (percent(outcome.share("missed", day).rate) for day in (0, DAYS))
        sentences.append(
            f"At its own threshold, {name} misses {first}% of members' frames on day 0 and "
            f"{last}% on day {DAYS}. Over all days it names "
            f"{percent(outcome.share('strangers_named').rate)}% of strangers, and no site's "
            f"misses rose more than {100 * outcome.worst_rise:.1f} points above its first day's."
        )
    sentences.append(
        f"With no update and a threshold tuned in hindsight, {percent(site.tuned_missed.rate)}% "
        "are missed."
    )
    return " ".join(sentences)


def _effects(policy: str, effects: Mapping[str, Interval]) -> str:
    if isinf(effects["learning"].low):
        changes = ", ".join(f"{part} {points(change)}" for part, change in effects.items())
        return f"One run cannot tell what helps {policy}. Changes, in points: {changes}."
    clauses = (
        f"{part} {_EFFECTS[change.sign]} ({points(change)} points)"
        for part, change in effects.items()
    )
    return f"With {policy}, {'; '.join(clauses)}."
