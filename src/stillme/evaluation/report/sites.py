"""The site protocol's results as JSON and CSV rows."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from stillme.evaluation.site.results import DAYS, ERRORS, TEST_DAYS, SiteExperiment


def as_json(site: SiteExperiment) -> Iterator[dict[str, Any]]:
    """For each policy, its counts over all runs."""
    for name, outcome in site.outcomes.items():
        arms = site.ablations[name].arms if name in site.ablations else {}
        yield {
            "model": site.model,
            "protocol": "site",
            **{key: getattr(site, key) for key in ("members", "p", "camera", "frames", "faceless")},
            "policy": name,
            "scorer": outcome.scorer,
            "tuned_missed": asdict(site.tuned_missed),
            "worst_rise": outcome.worst_rise,
            "days": [{"day": day, **asdict(outcome.on(day))} for day in TEST_DAYS],
            "ablation": {arm: asdict(each.on(DAYS)) for arm, each in arms.items()},
            "groups": {group: asdict(errors) for group, errors in outcome.groups.items()},
        }


COLUMNS = (
    *("model", "members", "p", "policy", "run", "day"),
    *(f"{error}{part}" for error in (*ERRORS, "tuned_missed") for part in ("", "_of")),
)


def rows(site: SiteExperiment) -> Iterator[tuple[object, ...]]:
    for name, outcome in site.outcomes.items():
        for run, (days, tuned) in enumerate(zip(outcome.runs, site.tuned, strict=True)):
            for day, errors in days.items():
                shares = (*(getattr(errors, error) for error in ERRORS), tuned)
                counts = (count for share in shares for count in (share.cases, share.out_of))
                yield site.model, site.members, site.p, name, run, day, *counts
