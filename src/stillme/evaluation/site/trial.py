"""Sites of one size, lived through day by day with the code that a gallery runs."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from stillme.evaluation import metrics
from stillme.evaluation.options import Options
from stillme.evaluation.protocols import START
from stillme.evaluation.site.footage import Footage
from stillme.evaluation.site.results import TEST_DAYS, DayErrors, Share, SiteExperiment, SiteOutcome
from stillme.evaluation.site.schedule import Schedule, draw_schedule
from stillme.matching.protocol import NOBODY, Columns, Scorer
from stillme.matching.scorers import find_scorer
from stillme.matching.threads import one_thread
from stillme.policies.classification import update_threshold
from stillme.policies.protocol import Policy
from stillme.policies.rehearsal import Rehearsal
from stillme.records import Integers, Settings
from stillme.records.faces import LEARNABLE_QUALITY

DAY_SECONDS = 86_400
MIDNIGHT = START // DAY_SECONDS * DAY_SECONDS  # before day 1; members are enrolled then
_OPEN = (8 / 24, 20 / 24)  # the part of a day over which visits are spread


def visit_times(day: int, count: int) -> np.ndarray:
    return MIDNIGHT + np.round((day - 1 + np.linspace(*_OPEN, count)) * DAY_SECONDS)


class SiteTrial:
    """Raises `TooFewPhotosError` when the set cannot fill a site of this size."""

    def __init__(self, footage: Footage, members: int, p: int, options: Options) -> None:
        self.footage, self.faces, self.members, self.options = (
            footage,
            footage.faces,
            members,
            options,
        )
        self.settings = Settings(max_templates=p, false_accept_rate=options.false_accept_rate)
        self.schedules = [
            draw_schedule(footage, members, options.seed, run) for run in range(options.runs)
        ]
        people = f"{members} member{'s' * (members > 1)}"
        self.title = f"{self.faces.reading.model}, site protocol, {people}, p = {p}"

    def experiment(
        self, policies: Iterable[Policy], after_run: Callable[[], None] = lambda: None
    ) -> SiteExperiment:
        outcomes = {}
        for policy in policies:
            scorer = find_scorer(self.options.scorer) if self.options.scorer else policy.scorer
            runs = []
            for schedule in self.schedules:
                runs.append(self._run(schedule, policy, scorer))
                after_run()
            outcomes[policy.name] = SiteOutcome(policy.name, scorer.name, tuple(runs))
        return SiteExperiment(
            self.title,
            self.faces.reading.model,
            self.members,
            self.settings.max_templates,
            self.footage.camera,
            frames=int(self.footage.is_frame.sum()),
            faceless=self.footage.faceless,
            tuned=tuple(map(self._tuned, self.schedules)),
            outcomes=outcomes,
        )

    def live(
        self, schedule: Schedule, policy: Policy, scorer: Scorer
    ) -> Iterator[tuple[int, Rehearsal]]:
        """The gallery after enrolment, and after each night's update."""
        faces, rows = self.faces, np.arange(len(self.faces.vectors))
        pool = Columns(
            rows, faces.vectors, faces.lengths, faces.quality, np.full(len(rows), MIDNIGHT)
        )
        picture = faces.picture or (lambda face: None)
        gallery = Rehearsal(policy, scorer, pool, self.settings, faces.table, picture)
        gallery.enroll(schedule.enrolled, np.arange(self.members))
        yield 0, gallery
        for day, frames in enumerate(schedule.visits, 1):
            learnable, times = (
                faces.quality[frames] >= LEARNABLE_QUALITY,
                visit_times(day, len(frames)),
            )
            gallery.see(frames, NOBODY, learnable, faces.sources[frames], times)
            gallery.expire(MIDNIGHT + day * DAY_SECONDS)
            if len(frames):
                gallery.apply(gallery.plan())
            yield day, gallery

    def names(self, gallery: Rehearsal, frames: Integers) -> Integers:
        """Whom `identify` names in each frame, or NOBODY."""
        matcher, sources = gallery.matcher(), self.faces.sources[frames]
        named = np.full(len(frames), NOBODY)
        for source in np.unique(sources).tolist():
            rows = np.flatnonzero(sources == source)
            threshold = matcher.threshold(self.settings.false_accept_rate, source, identify=True)
            here = frames[rows]
            scores = matcher.scores(self.faces.vectors[here], source, self.faces.legibility(here))
            named[rows] = np.where(scores.max(1) > threshold.value, scores.argmax(1), NOBODY)
        return named

    @one_thread
    def _run(self, schedule: Schedule, policy: Policy, scorer: Scorer) -> dict[int, DayErrors]:
        days = self.live(schedule, policy, scorer)
        return {day: self._errors(gallery, schedule) for day, gallery in days if day in TEST_DAYS}

    def _errors(self, gallery: Rehearsal, schedule: Schedule) -> DayErrors:
        named, owner = self.names(gallery, schedule.tests), schedule.owner[schedule.tests]
        member, accepted, held = owner != NOBODY, named != NOBODY, gallery.holdings
        wrong = schedule.owner[gallery.kept] != held.person
        return DayErrors(
            missed=Share.of((named != owner)[member]),
            misnamed=Share.of((accepted & (named != owner))[member]),
            strangers_named=Share.of(accepted[~member]),
            regular_named=Share.of(accepted[schedule.regular[schedule.tests]]),
            wrongly_learned=Share.of(wrong[held.in_use & ~held.supervised]),
        )

    def _tuned(self, schedule: Schedule) -> Share:
        """Plain cosines to the enrolled photos, at the best threshold for these very tests."""
        scores = self.faces.vectors[schedule.tests] @ self.faces.vectors[schedule.enrolled].T
        mated, unmated = metrics.searches(scores, schedule.owner[schedule.tests])
        return Share.of(mated <= update_threshold(unmated, self.settings.false_accept_rate))
