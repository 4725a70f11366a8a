"""The experiments behind docs/result-tables.md. Each is run again only if its input changed."""

import ast
import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import groupby, product
from pathlib import Path
from typing import Any, NamedTuple

import stillme
from stillme.evaluation import Experiment, Options, Outcome
from stillme.evaluation.faces import Loader
from stillme.evaluation.report import sites
from stillme.evaluation.report.data import outcome_as_json, outcome_from_json
from stillme.evaluation.site.footage import shoot
from stillme.evaluation.site.trial import SiteTrial
from stillme.evaluation.trial import Trial
from stillme.policies import POLICIES, find_policy
from stillme.records import Settings
from stillme.vision import find_model
from stillme.vision.datasets import Dataset, read_dataset

SETS = {"lfw": "LFW", "yale-b": "Yale B", "fgnet": "FG-NET", "orl": "ORL"}
MODELS = {"bsif": "BSIF", "sface": "SFace", "facenet-2018": "FaceNet"}
SIZES = {"lfw": (3, 4, 5), "yale-b": (5, 6, 7)}  # of the paper protocol; the middle is the main
CAP = 6  # of the drift protocol
DEFAULT = Settings.policy
PROPOSED, RIVALS = ("kmeans", "mdist"), ("pca", "context", "risk")
FEW = ("frozen", *PROPOSED)
PUBLISHED = tuple(name for name in POLICIES if name != DEFAULT)
CLAIMED = ("self-update+claimed", "cmeans+claimed")  # as in the 2015 paper
SITE_INITIALS, SITE_OPTIONS = "ABCDEFG", Options(runs=5)

_READING = ("vision", "evaluation/faces.py", "evaluation/camera.py", "evaluation/site/footage.py")
_LEARNING = ("records", "matching", "calibration", "policies", "evaluation")


class Setting(NamedTuple):
    data: str
    model: str
    protocol: str
    p: int

    @property
    def cropped(self) -> bool:
        """Yale B's tight crops suit BSIF as they are; networks need the detector's alignment."""
        return (self.data, self.model) == ("yale-b", "bsif")

    @property
    def title(self) -> str:
        return f"{SETS[self.data]}{' whole' * self.cropped}, {MODELS[self.model]}"


PAPER = [Setting(data, model, "paper", SIZES[data][1]) for data, model in product(SIZES, MODELS)]
DRIFT = [
    Setting(data, model, "drift", CAP)
    for data, model in product(SETS, MODELS)
    if model != "bsif" or data not in SIZES  # BSIF is slow on the two large sets
]
TIMED = Setting("yale-b", "bsif", "paper", 6)
ABLATED = [setting for setting in PAPER + DRIFT if setting.model == Settings.model]
PLAN: dict[Setting, tuple[str, ...]] = {
    **{setting._replace(p=p): FEW for setting in PAPER for p in SIZES[setting.data]},
    **dict.fromkeys(PAPER, (*PUBLISHED, *CLAIMED)),
    **dict.fromkeys(DRIFT, PUBLISHED),
}
Results = dict[Setting, Experiment]


def measure(root: Path, folder: Path, only: set[str]) -> Results:
    """The settings whose set, model and protocol include every word of `only`."""
    results = {}
    chosen = sorted(setting for setting in PLAN if only <= set(setting))
    for (data, model, cropped), settings in groupby(chosen, lambda s: (*s[:2], s.cropped)):
        faces = _loader(root / data, cropped, folder).load(find_model(model))
        for setting in settings:
            print(setting.title, setting.protocol, setting.p, file=sys.stderr, flush=True)
            options = Options(full_length_runs=int(setting == TIMED))
            trial = _CachedTrial(faces, setting.protocol, setting.p, options)
            trial.folder = folder
            names = (*PLAN[setting], *[DEFAULT] * (setting in ABLATED))
            found = trial.experiment(trial.outcome(find_policy(name)) for name in names)
            if setting in ABLATED:
                ablation = trial.ablation(find_policy(DEFAULT), DEFAULT, found.outcomes[DEFAULT])
                found = replace(found, ablations={DEFAULT: ablation})
            results[setting] = found
    return results


def measure_sites(root: Path, folder: Path) -> list[dict[str, Any]]:
    """What `evaluate --protocol site --runs 5 --json` prints for LFW's people from A to G."""
    loader, spec = _loader(root / "lfw", False, folder), find_model(Settings.model)
    found, whole = loader.faces(spec), loader.dataset
    rows = [row for row, name in enumerate(whole.names) if name[0] in SITE_INITIALS]
    part = Dataset([whole.names[row] for row in rows], [whole.photos[row] for row in rows])
    footage = shoot(replace(loader, dataset=part), spec, [found[row] for row in rows], "cheap")

    def line(members: int) -> dict[str, Any]:
        trial, policy = SiteTrial(footage, members, CAP, SITE_OPTIONS), find_policy(DEFAULT)
        print(trial.title, file=sys.stderr, flush=True)
        site = trial.experiment([outcome := trial.outcome(policy)])
        ablations = {DEFAULT: trial.ablation(policy, DEFAULT, outcome)}
        return next(sites.as_json(replace(site, ablations=ablations)))

    inputs = footage.faces.reading.checksum, footage.faces.quality.tolist(), SITE_OPTIONS
    return [_cached(folder, (inputs, n), lambda n=n: line(n)) for n in SITE_OPTIONS.members]


class _CachedTrial(Trial):
    folder: Path

    def measure(self, name, policy, scorer, calibrated, after_run=lambda: None) -> Outcome:
        faces, run = self.faces, super().measure
        inputs = faces.reading.checksum, faces.quality.tolist(), faces.table, self.options
        key = inputs, self.title, name, scorer.name, calibrated
        saved = _cached(
            self.folder, key, lambda: outcome_as_json(run(name, policy, scorer, calibrated))
        )
        return outcome_from_json(saved)


def _loader(place: Path, cropped: bool, folder: Path) -> Loader:
    path = listed if (listed := place / "faces.csv").exists() else place
    return Loader(path, read_dataset(path), cropped, faces_cache(folder))


def faces_cache(folder: Path) -> Path:
    return folder / f"faces-{_code(_READING)}"


def _cached(folder: Path, key: object, make: Callable[[], Any]) -> Any:
    file = folder / f"outcomes-{_code(_LEARNING)}" / f"{_digest(key)}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        (draft := file.with_suffix(".part")).write_text(json.dumps(make()))
        draft.replace(file)
    return json.loads(file.read_text())


@cache
def _code(parts: tuple[str, ...]) -> str:
    """A digest of these parts of stillme, without comments, docstrings or layout."""
    package = Path(stillme.__file__).parent
    files = [f for f in sorted(package.rglob("*")) if f.suffix in (".py", ".npy", ".npz")]
    contents = []
    for file in (f for f in files if any(f.is_relative_to(package / part) for part in parts)):
        if file.suffix != ".py":
            contents.append(file.read_bytes())
            continue
        tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""
        contents.append(ast.dump(tree))
    return _digest(contents)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
