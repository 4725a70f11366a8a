"""An experiment under a protocol of batches: paper, drift or the user's own."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from stillme.evaluation.ablation import BaseTrial
from stillme.evaluation.faces import FaceSet
from stillme.evaluation.geometry import shorten, sketch
from stillme.evaluation.options import Options
from stillme.evaluation.own_splits import own_splits
from stillme.evaluation.protocols import draw
from stillme.evaluation.results import Experiment, Outcome, title_of
from stillme.evaluation.simulation import Simulation
from stillme.matching.protocol import Scorer
from stillme.matching.scorers import AnchoredScorer
from stillme.matching.threads import one_thread
from stillme.policies.protocol import Policy
from stillme.records import Floats


class Trial(BaseTrial[Outcome]):
    """Raises `TooFewPhotosError` when the set cannot fill the protocol."""

    def __init__(self, faces: FaceSet, protocol: str, p: int, options: Options) -> None:
        super().__init__(options)
        self.faces, self.protocol, self.p = faces, protocol, p
        self.title = title_of(faces.reading.model, protocol, p)
        if protocol == "own":
            self.splits = own_splits(faces, p, options)
        else:
            self.splits = [draw(faces, protocol, p, run, options) for run in range(options.runs)]

    def calibrates(self, scorer: Scorer) -> bool:
        """The published methods have no calibration."""
        return self.options.guarded or isinstance(scorer, AnchoredScorer)

    @one_thread
    def measure(
        self,
        name: str,
        policy: Policy,
        scorer: Scorer,
        calibrated: bool,
        after_run: Callable[[], None] = lambda: None,
    ) -> Outcome:
        faces, options, runs = self.faces, self.options, []
        for number, split in enumerate(self.splits):
            vectors = faces.vectors if number < options.full_length_runs else self._short
            run = Simulation(
                faces, vectors, split, policy, scorer, self.p, options, calibrated
            ).run()
            runs.append(run if number == 0 or options.raw_scores else replace(run, trace=None))
            after_run()
        return Outcome(name, scorer.name, policy.capped, tuple(runs))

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
            method=first.method,
        )

    @cached_property
    def _short(self) -> Floats:
        used = np.unique(np.concatenate([split.faces for split in self.splits]))
        return shorten(self.faces.vectors, used)
