"""One policy on one split, through the code that a gallery runs."""

from math import nan
from time import process_time

import numpy as np

from stillme.errors import PolicyError
from stillme.evaluation import metrics
from stillme.evaluation.faces import FaceSet
from stillme.evaluation.intervals import spread
from stillme.evaluation.options import Options
from stillme.evaluation.protocols import Split
from stillme.evaluation.results import DET_RATES, FPIR, Figures, Run, Scored, Trace
from stillme.matching.protocol import NOBODY, Columns, Scorer
from stillme.policies.protocol import Policy
from stillme.policies.rehearsal import Rehearsal
from stillme.policies.two_stage import StagedProposal
from stillme.records import Floats, Integers, Settings

_UNMEASURED = Figures(*[nan] * len(Figures._fields))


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
    ) -> None:
        self.faces, self.split, self.rate = faces, split, options.false_accept_rate
        self.with_claims = options.labelling == "claimed" or getattr(policy, "claimed", False)
        self.only_real_faces = True
        pool = Columns(
            np.arange(len(vectors)), vectors, faces.lengths, faces.quality, split.times()
        )
        settings = Settings(max_templates=p, false_accept_rate=self.rate)
        picture = faces.picture or (lambda face: None)
        self.gallery = Rehearsal(
            policy, scorer, pool, settings, faces.table, picture, options.guarded
        )
        self.gallery.enroll(split.enrolled, split.owner[split.enrolled])

    def run(self) -> Run:
        cycles, tests, thresholds = [], [], []
        for batch, probes in zip([None, *self.split.batches], self.split.tests, strict=True):
            figures = self._weigh(_UNMEASURED if batch is None else self._learn(batch))
            scored, in_force, seconds = self._score(probes)
            figures = self._errors(figures._replace(match_seconds=seconds), scored, in_force)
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
        result = self._errors(cycles[-1], counted, in_force)
        return Run(tuple(cycles), result, tuple(det.tolist()), trace)

    def _templates(self) -> tuple[Integers, Integers]:
        holdings = self.gallery.holdings
        return self.gallery.kept[holdings.in_use], holdings.person[holdings.in_use]

    def _learn(self, batch: Integers) -> Figures:
        gallery, split = self.gallery, self.split
        claimed = split.claimed[batch] if self.with_claims else NOBODY
        gallery.see(batch, claimed, split.learnable[batch], self.faces.sources[batch])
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

    def _weigh(self, figures: Figures) -> Figures:
        kept, keepers = self._templates()
        wrong = float((self.split.owner[kept] != keepers).mean())
        states = self.gallery.state, self.gallery.calibration.as_arrays()
        return figures._replace(
            impostors=wrong if self.only_real_faces else nan,
            templates=len(kept),
            template_bytes=len(kept) * self.faces.vectors[0].nbytes,
            state_bytes=sum(array.nbytes for state in states for array in state.values()),
        )

    def _score(self, probes: Integers) -> tuple[Scored, Floats, float]:
        """Also each probe's thresholds, for verify and identify, and the time that a probe took."""
        matcher, sources = self.gallery.matcher(), self.faces.sources[probes]
        scores = np.empty((len(probes), len(self.split.members)), np.float32)
        in_force, seconds = np.empty((len(probes), 2), np.float32), 0.0
        for source in np.unique(sources).tolist():
            seen = sources == source
            in_force[seen] = [
                matcher.threshold(self.rate, source, identify=kind).value for kind in (False, True)
            ]
            vectors, started = self.gallery.pool.vectors[probes[seen]], process_time()
            scores[seen] = matcher.scores(vectors, source, self.faces.legibility(probes[seen]))
            seconds += process_time() - started
        if not np.isfinite(scores).all():
            raise PolicyError(f"{self.gallery.policy.name} gave a score that is not finite")
        return Scored(probes, self.split.owner[probes], scores), in_force, seconds / len(probes)

    def _errors(self, figures: Figures, scored: Scored, in_force: Floats) -> Figures:
        _, owner, scores = scored
        genuine, impostor = metrics.split_scores(scores, owner)
        per_person = spread(metrics.person_eers(scores, owner))
        # Margins over each probe's own threshold, which differs by batch and by source.
        own, others = metrics.split_scores(scores - in_force[:, :1], owner)
        mated, unmated = metrics.searches(scores - in_force[:, 1:], owner)
        return figures._replace(
            eer=metrics.equal_error(genuine, impostor)[0],
            person_eer_mean=per_person.mean,
            person_eer_deviation=per_person.deviation,
            auc=metrics.area_under_curve(genuine, impostor),
            fnmr=float(metrics.fnmr_at(genuine, impostor, self.rate)),
            fnir=metrics.fnir_at(scores, owner, FPIR),
            fmr_in_force=float((others > 0).mean()),
            fnmr_in_force=float((own <= 0).mean()),
            fpir_in_force=float((unmated > 0).mean()),
            fnir_in_force=float((mated <= 0).mean()),
        )
