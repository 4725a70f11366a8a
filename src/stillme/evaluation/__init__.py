"""Policies compared on labelled faces, by the papers' protocol and by a deployment's."""

from stillme.evaluation.options import Options
from stillme.evaluation.results import Evaluation, Experiment, Figures, Outcome
from stillme.evaluation.study import evaluate

__all__ = ["Evaluation", "Experiment", "Figures", "Options", "Outcome", "evaluate"]
