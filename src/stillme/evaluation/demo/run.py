"""A few households, drawn from half of ORL's people."""

from dataclasses import replace
from functools import partial

import numpy as np

from stillme.evaluation.demo.model import DemoModel
from stillme.evaluation.faces import Loader
from stillme.evaluation.geometry import shorten
from stillme.evaluation.options import Options
from stillme.evaluation.site.footage import shoot
from stillme.evaluation.site.results import SiteExperiment
from stillme.evaluation.site.trial import SiteTrial
from stillme.evaluation.study import Progress, counter
from stillme.policies import find_policy
from stillme.records import Settings
from stillme.vision import find_model
from stillme.vision.datasets import Dataset
from stillme.vision.orl import PEOPLE, PHOTOS, orl_folder, orl_photo

_PEOPLE, _MEMBERS, _SITES = 20, 4, 3


def run_demo(
    model: DemoModel, *, seed: int = 0, progress: Progress = lambda stage, done, total: None
) -> SiteExperiment:
    """Nothing is stored. The seed picks the people and their visits."""
    people = np.sort(np.random.default_rng(seed).choice(PEOPLE, _PEOPLE, replace=False)) + 1
    shots = [(person, photo + 1) for person in people.tolist() for photo in range(PHOTOS)]
    dataset = Dataset(
        names=[str(person) for person, _ in shots], photos=[orl_photo(*shot) for shot in shots]
    )
    spec, loader = find_model(model.name), Loader(orl_folder(), dataset, model.cropped)
    found = loader.faces(spec, partial(progress, "Reading photos"))
    camera = "mild" if spec.recipe.kind == "bsif" else "cheap"
    footage = shoot(loader, spec, found, camera, partial(progress, "Reading the camera's frames"))
    vectors = shorten(footage.faces.vectors, np.arange(len(footage.faces.vectors)))
    footage = replace(footage, faces=replace(footage.faces, vectors=vectors))
    trial = SiteTrial(footage, _MEMBERS, Settings.max_templates, Options(runs=_SITES, seed=seed))
    advance = counter("Learning", _SITES, progress)
    return trial.experiment([trial.outcome(find_policy(Settings.policy), after_run=advance)])
