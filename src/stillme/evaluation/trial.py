"""One experiment's splits, on which any number of policies can be run."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from stillme.evaluation.faces import FaceSet
from stillme.evaluation.geometry import shorten, sketch
from stillme.evaluation.options import Options
from stillme.evaluation.protocols import draw
from stillme.evaluation.results import Experiment, Outcome
from stillme.evaluation.simulation import Simulation
from stillme.matching.scorers import find_scorer
from stillme.policies.protocol import Policy
from stillme.records import Floats


class Trial:
    """Raises `TooFewPhotosError` when the set cannot fill the protocol."""

    def __init__(self, faces: FaceSet, protocol: str, p: int, options: Options) -> None:
        self.faces, self.protocol, self.p, self.options = faces, protocol, p, options
        self.splits = [draw(faces, protocol, p, run, options) for run in range(options.runs)]

    def outcome(self, policy: Policy, after_run: Callable[[], None] = lambda: None) -> Outcome:
        options, runs = self.options, []
        scorer = find_scorer(options.scorer) if options.scorer else policy.scorer
        for number, split in enumerate(self.splits):
            vectors = self.faces.vectors if number < options.full_length_runs else self._short
            run = Simulation(self.faces, vectors, split, policy, scorer, self.p, options).run()
            runs.append(run if number == 0 or options.raw_scores else replace(run, trace=None))
            after_run()
        return Outcome(policy.name, scorer.name, policy.capped, tuple(runs))

    def experiment(self, outcomes: Iterable[Outcome]) -> Experiment:
        first = self.splits[0]
        return Experiment(
            self.faces.reading.model,
            self.protocol,
            self.p,
            people=len(first.members),
            strangers=len(np.unique(self.faces.person[first.faces])) - len(first.members),
            photos=len(first.faces),
            outcomes={outcome.policy: outcome for outcome in outcomes},
            sketch=sketch(self.faces.vectors, first),
        )

    @cached_property
    def _short(self) -> Floats:
        used = np.unique(np.concatenate([split.faces for split in self.splits]))
        return shorten(self.faces.vectors, used)
