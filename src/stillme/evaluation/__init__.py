"""Policies compared on labelled faces, under the papers' protocol and others."""

from stillme.evaluation.ablation import Ablation
from stillme.evaluation.options import Options
from stillme.evaluation.results import Evaluation, Experiment, Figures, Outcome
from stillme.evaluation.site.results import SiteExperiment
from stillme.evaluation.study import evaluate

__all__ = [
    "Ablation",
    "Evaluation",
    "Experiment",
    "Figures",
    "Options",
    "Outcome",
    "SiteExperiment",
    "evaluate",
]
