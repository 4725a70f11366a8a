"""One policy on one split, through the code that a gallery runs."""

from math import nan
from time import process_time

import numpy as np

from stillme.errors import PolicyError
from stillme.evaluation import metrics, rates
from stillme.evaluation.faces import FaceSet
from stillme.evaluation.options import Options
from stillme.evaluation.protocols import Split
from stillme.evaluation.results import DET_RATES, Figures, Run, Scored, Trace
from stillme.matching.protocol import NOBODY, Legibility, Scorer
from stillme.matching.vectors import group_starts
from stillme.policies.protocol import Policy
from stillme.policies.rehearsal import Rehearsal
from stillme.policies.two_stage import StagedProposal
from stillme.records import Floats, Integers, Settings

_UNMEASURED = Figures(*[nan] * len(Figures._fields))


def score(gallery: Rehearsal, faces: FaceSet, probes: Integers) -> tuple[Floats, Floats, float]:
    """Probes × people, each probe's thresholds for verify and identify, and seconds a probe."""
    matcher, rate, pool = gallery.matcher(), gallery.settings.false_accept_rate, gallery.pool
    scores = np.empty((len(probes), gallery.holdings.people), np.float32)
    in_force, seconds = np.empty((len(probes), 2), np.float32), 0.0
    for source in np.unique(faces.sources[probes]).tolist():
        rows = faces.sources[probes] == source
        in_force[rows] = [matcher.threshold(rate, source, identify=k).value for k in (False, True)]
        seen, started = pool.take(probes[rows]), process_time()
        scores[rows] = matcher.scores(seen.vectors, source, Legibility(seen.quality, seen.lengths))
        seconds += process_time() - started
    if not np.isfinite(scores).all():
        raise PolicyError(f"{gallery.policy.name} gave a score that is not finite")
    return scores, in_force, seconds / len(probes)


class Simulation:
    """`vectors` stand in for the set's own, and may be shorter; then nothing is timed."""

    def __init__(
        self,
        faces: FaceSet,
        vectors: Floats,
        split: Split,
        policy: Policy,
        scorer: Scorer,
        p: int,
        options: Options,
        calibrated: bool = True,
    ) -> None:
        self.faces, self.split, self.rate = faces, split, options.false_accept_rate
        self.with_claims = options.labelling == "claimed" or getattr(policy, "claimed", False)
        self.only_real_faces = True
        pool = faces.pool(vectors, split.times())
        settings = Settings(max_templates=p, false_accept_rate=self.rate)
        self.gallery = Rehearsal(
            policy, scorer, pool, settings, faces.table, faces.picture, options.guarded, calibrated
        )
        self.gallery.enroll(split.enrolled, split.owner[split.enrolled])

    def run(self) -> Run:
        cycles, tests, thresholds = [], [], []
        for batch, probes in zip([None, *self.split.batches], self.split.tests, strict=True):
            figures = self._with_storage(_UNMEASURED if batch is None else self._learn(batch))
            scores, in_force, seconds = score(self.gallery, self.faces, probes)
            scored = Scored(probes, self.split.owner[probes], scores)
            errors = rates.overall(scored, in_force, self.rate)
            figures = figures._replace(match_seconds=seconds, **errors)
            if self.gallery.pool.vectors.shape != self.faces.vectors.shape:
                figures = figures._replace(state_bytes=nan, match_seconds=nan, update_seconds=nan)
            cycles.append(figures)
            tests.append(scored)
            thresholds.append(in_force)

        counted = Scored(
            *map(np.concatenate, zip(*(tests[n] for n in self.split.counted), strict=True))
        )
        in_force = np.concatenate([thresholds[n] for n in self.split.counted])
        det = metrics.fnmr_at(*metrics.split_scores(counted.scores, counted.owner), DET_RATES)
        trace = Trace(self.split.members, tests, counted, *self._templates())
        result = cycles[-1]._replace(**rates.overall(counted, in_force, self.rate))
        enrolled = self.split.enrolled[group_starts(self.split.owner[self.split.enrolled])]
        groups = rates.by_group(self.faces, enrolled, counted, in_force, self.rate)
        return Run(tuple(cycles), result, tuple(det.tolist()), trace, groups)

    def _templates(self) -> tuple[Integers, Integers]:
        holdings = self.gallery.holdings
        return self.gallery.kept[holdings.in_use], holdings.person[holdings.in_use]

    def _learn(self, batch: Integers) -> Figures:
        gallery, split = self.gallery, self.split
        claimed = split.claimed[batch] if self.with_claims else NOBODY
        gallery.see(batch, claimed, split.learnable[batch], self.faces.sources[batch])
        gallery.expire(gallery.pool.times[batch].max())
        snapshot, started = gallery.snapshot(), process_time()
        proposal = (plan := gallery.plan(snapshot)).proposal
        figures = _UNMEASURED._replace(update_seconds=process_time() - started)
        if isinstance(proposal, StagedProposal):
            rows, people = np.array(proposal.admitted, np.int64).reshape(-1, 2).T
            kept, keepers = self._templates()
            wrong = split.owner[np.append(kept, gallery.seen[rows])] != np.append(keepers, people)
            figures = figures._replace(
                impostors_before=float(wrong.mean()), clusterless=proposal.clusterless
            )
        self.only_real_faces &= all(step.vector is None for step in proposal.learn)
        gallery.apply(plan)
        return figures

    def _with_storage(self, figures: Figures) -> Figures:
        kept, keepers = self._templates()
        wrong = float((self.split.owner[kept] != keepers).mean())
        states = self.gallery.state, self.gallery.calibration.as_arrays()
        return figures._replace(
            impostors=wrong if self.only_real_faces else nan,
            templates=len(kept),
            template_bytes=len(kept) * self.faces.vectors[0].nbytes,
            state_bytes=sum(array.nbytes for state in states for array in state.values()),
        )
