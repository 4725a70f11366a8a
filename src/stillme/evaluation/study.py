"""`evaluate`: from a labelled set to a report."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import Any

from stillme.errors import InputError, PolicyError
from stillme.evaluation.ablation import Ablation, BaseTrial, Measured
from stillme.evaluation.cache import default_cache
from stillme.evaluation.faces import Loader
from stillme.evaluation.lineup import Entry, line_up
from stillme.evaluation.options import Options
from stillme.evaluation.own_splits import read_parts
from stillme.evaluation.protocols import TooFewPhotosError
from stillme.evaluation.report import prepare_folder, write_report
from stillme.evaluation.results import BASELINE, Evaluation, Experiment
from stillme.evaluation.site.footage import shoot
from stillme.evaluation.site.results import SiteExperiment
from stillme.evaluation.site.trial import SiteTrial
from stillme.evaluation.trial import Trial
from stillme.matching.scorers import find_scorer
from stillme.policies import POLICIES
from stillme.policies.protocol import Policy
from stillme.records import Settings
from stillme.vision import find_model
from stillme.vision.datasets import Dataset, read_dataset

Place = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # the stage, done, total
Lineup = dict[str, Entry]


def evaluate(
    dataset: Place,
    out: Place | None = None,
    *,
    models: str | Iterable[str] = (),
    policies: str | Policy | Iterable[str | Policy] = (),
    cache: Place | bool = True,
    cluster: str | None = None,
    progress: Progress = lambda stage, done, total: None,
    **options: Any,
) -> Evaluation:
    """Compare policies on a folder of person folders, a CSV list or an `.npz` of vectors.

    By default every built-in policy is run, with SFace, and `frozen` always is; the site
    protocol runs the default policy alone. `options` are the fields of `Options`. With `out`, the
    report is written to that folder.
    """
    chosen = Options.of(options)
    if chosen.scorer:
        find_scorer(chosen.scorer)
    samples = read_dataset(dataset)
    default_model = "sface" if samples.vectors is None else "external:vectors"
    specs = [*map(find_model, dict.fromkeys(_several(models) or [default_model]))]
    if samples.vectors is not None and len(specs) > 1:
        raise InputError("an .npz holds one model's vectors: name that model alone, or none")
    if chosen.ordered and samples.order is None:
        raise InputError("batches in time order need a list with an order or date column")
    asked = _several(policies)
    rivals, live, notes = _lineups(asked, samples, chosen)
    if "own" in chosen.protocols:
        read_parts(samples)  # a bad cell fails before any photo is read
    elif samples.splits:
        notes.append("the set's splits, which only the own protocol uses")
    if out is not None:
        prepare_folder(Path(out))

    folder = default_cache() if cache is True else Path(cache) if cache else None
    loader = Loader(Path(dataset), samples, chosen.cropped, folder, cluster)
    readings, experiments, sites, shortages = [], [], [], []
    for spec in specs:
        found = loader.faces(spec, partial(progress, f"Reading photos with {spec.name}"))
        faces = loader.collect(spec, list(enumerate(found)))
        readings.append(faces.reading)
        for protocol, p in product(chosen.batched, chosen.p):
            try:
                trial = Trial(faces, protocol, p, chosen)
            except TooFewPhotosError as error:
                shortages.append(f"with {spec.name}, {error}")
            else:
                experiments.append(_run(trial, rivals, bool(asked), progress))
        if not live:
            continue
        filming = partial(progress, f"Reading the camera's frames with {spec.name}")
        footage = shoot(loader, spec, found, chosen.camera, filming)
        for members, p in product(chosen.members, chosen.p):
            try:
                site = SiteTrial(footage, members, p, chosen)
            except TooFewPhotosError as error:
                shortages.append(f"with {spec.name}, {error}")
            else:
                sites.append(_run_site(site, live, progress))
    if not experiments and not sites:
        raise TooFewPhotosError(". ".join(dict.fromkeys(shortages)))

    evaluation = Evaluation(
        os.fspath(dataset),
        chosen,
        tuple(entry.text or name for name, entry in (rivals | live).items()),
        tuple(readings),
        tuple(experiments),
        tuple(f"Left out: {note}." for note in dict.fromkeys(notes + shortages)),
        tuple(sites),
    )
    if out is not None:
        progress("Writing the report", 0, 1)
        write_report(evaluation, Path(out))
        progress("Writing the report", 1, 1)
    return evaluation


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def _lineups(
    asked: list[str | Policy], samples: Dataset, options: Options
) -> tuple[Lineup, Lineup, list[str]]:
    """The policies for the protocols of batches, those for sites, and why any were left out."""
    rivals = line_up([BASELINE, *(asked or POLICIES)], options) if options.batched else {}
    live = line_up(asked or [Settings.policy], options) if "site" in options.protocols else {}
    notes = []
    for name in [name for name in live if not live[name].policy.capped]:
        notes.append(f"{name} has no cap, which the site protocol needs")
        del live[name]
        if not live and not rivals:
            raise PolicyError(notes[-1])
    for name, entry in (live | rivals).items():
        if samples.photos is None and getattr(entry.policy, "needs_crops", False):
            notes.append(f"{name} needs photos, not vectors")
            if asked:
                raise PolicyError(notes[-1])
            del rivals[name]
    return rivals, live, notes


def _run(trial: Trial, lineup: Lineup, ablate_all: bool, progress: Progress) -> Experiment:
    advance = counter(trial.title, len(lineup) * len(trial.splits), progress)
    found = trial.experiment(trial.outcome(e.policy, name, advance) for name, e in lineup.items())
    if not ablate_all:
        lineup = {name: e for name, e in lineup.items() if name in (found.best, Settings.policy)}
    return replace(found, ablations=_ablations(trial, lineup, found.outcomes, progress))


def _run_site(trial: SiteTrial, lineup: Lineup, progress: Progress) -> SiteExperiment:
    advance = counter(trial.title, len(lineup) * len(trial.schedules), progress)
    found = trial.experiment(trial.outcome(e.policy, name, advance) for name, e in lineup.items())
    return replace(found, ablations=_ablations(trial, lineup, found.outcomes, progress))


def _ablations[Result: Measured](
    trial: BaseTrial[Result], lineup: Lineup, outcomes: Mapping[str, Result], progress: Progress
) -> dict[str, Ablation[Result]]:
    names, ablations = [name for name in lineup if name != BASELINE], {}
    advance = counter(f"{trial.title}: ablation", len(names), progress)
    for name in names:
        ablations[name] = trial.ablation(lineup[name].policy, name, outcomes[name])
        advance()
    return ablations


def counter(stage: str, total: int, progress: Progress) -> Callable[[], None]:
    done = count()

    def advance() -> None:
        progress(stage, next(done), total)

    advance()
    return advance
