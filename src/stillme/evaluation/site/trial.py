"""Sites of one size, simulated day by day with the code that a gallery runs."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from stillme.evaluation import metrics
from stillme.evaluation.ablation import BaseTrial
from stillme.evaluation.options import Options
from stillme.evaluation.protocols import START
from stillme.evaluation.simulation import score
from stillme.evaluation.site.footage import Footage
from stillme.evaluation.site.results import TEST_DAYS, DayErrors, Share, SiteExperiment, SiteOutcome
from stillme.evaluation.site.schedule import Schedule, draw_schedule
from stillme.matching.protocol import NOBODY, Scorer
from stillme.matching.threads import one_thread
from stillme.policies.classification import update_threshold
from stillme.policies.protocol import Policy
from stillme.policies.rehearsal import Rehearsal
from stillme.records import Integers, Mask, Settings

DAY_SECONDS = 86_400
MIDNIGHT = START // DAY_SECONDS * DAY_SECONDS  # before day 1; members are enrolled then
_OPEN = (8 / 24, 20 / 24)  # the part of a day over which visits are spread


def visit_times(day: int, count: int) -> np.ndarray:
    return MIDNIGHT + np.round((day - 1 + np.linspace(*_OPEN, count)) * DAY_SECONDS)


class SiteTrial(BaseTrial[SiteOutcome]):
    """Raises `TooFewPhotosError` when the set cannot fill a site of this size."""

    def __init__(self, footage: Footage, members: int, p: int, options: Options) -> None:
        super().__init__(options)
        self.footage, self.faces, self.members = footage, footage.faces, members
        self.settings = Settings(max_templates=p, false_accept_rate=options.false_accept_rate)
        self.schedules = [
            draw_schedule(footage, members, options.seed, run) for run in range(options.runs)
        ]
        people = f"{members} member{'s' * (members > 1)}"
        self.title = f"{self.faces.reading.model}, site protocol, {people}, p = {p}"

    @one_thread
    def measure(
        self,
        name: str,
        policy: Policy,
        scorer: Scorer,
        calibrated: bool,
        after_run: Callable[[], None] = lambda: None,
    ) -> SiteOutcome:
        labels, runs, everybody = self.faces.groups, [], np.ones(len(self.faces.person), bool)
        groups: dict[str, list[DayErrors]] = {}
        for schedule in self.schedules:
            runs.append(days := dict[int, DayErrors]())
            for day, gallery in self.live(schedule, policy, scorer, calibrated):
                if day in TEST_DAYS:
                    named = self.names(gallery, schedule.tests)
                    days[day] = _errors(gallery, schedule, named, everybody)
            for group in [] if labels is None else np.unique(labels).tolist():
                last_day = _errors(gallery, schedule, named, labels == group)
                groups.setdefault(group, []).append(last_day)
            after_run()
        pooled = {group: DayErrors.pooled(errors) for group, errors in groups.items()}
        return SiteOutcome(name, scorer.name, tuple(runs), pooled)

    def experiment(self, outcomes: Iterable[SiteOutcome]) -> SiteExperiment:
        return SiteExperiment(
            self.title,
            self.faces.reading.model,
            self.members,
            self.settings.max_templates,
            self.footage.camera,
            frames=int(self.footage.is_frame.sum()),
            faceless=self.footage.faceless,
            tuned=tuple(map(self._tuned, self.schedules)),
            outcomes={outcome.policy: outcome for outcome in outcomes},
        )

    def live(
        self, schedule: Schedule, policy: Policy, scorer: Scorer, calibrated: bool = True
    ) -> Iterator[tuple[int, Rehearsal]]:
        """The gallery after enrolment, and after each night's update."""
        faces, learnable = self.faces, self.faces.learnable
        pool = faces.pool(faces.vectors, np.full(len(faces.vectors), MIDNIGHT))
        gallery = Rehearsal(
            policy, scorer, pool, self.settings, faces.table, faces.picture, calibrated=calibrated
        )
        gallery.enroll(schedule.enrolled, np.arange(self.members))
        yield 0, gallery
        for day, frames in enumerate(schedule.visits, 1):
            times = visit_times(day, len(frames))
            gallery.see(frames, NOBODY, learnable[frames], faces.sources[frames], times)
            gallery.expire(MIDNIGHT + day * DAY_SECONDS)
            if len(frames):
                gallery.apply(gallery.plan())
            yield day, gallery

    def names(self, gallery: Rehearsal, frames: Integers) -> Integers:
        """Whom `identify` names in each frame, or NOBODY."""
        scores, thresholds, _ = score(gallery, self.faces, frames)
        return np.where(scores.max(1) > thresholds[:, 1], scores.argmax(1), NOBODY)

    def _tuned(self, schedule: Schedule) -> Share:
        """Plain cosines to the enrolled photos, at the best threshold for these very tests."""
        scores = self.faces.vectors[schedule.tests] @ self.faces.vectors[schedule.enrolled].T
        mated, unmated = metrics.searches(scores, schedule.owner[schedule.tests])
        return Share.of(mated <= update_threshold(unmated, self.settings.false_accept_rate))


def _errors(gallery: Rehearsal, schedule: Schedule, named: Integers, counted: Mask) -> DayErrors:
    """`named` has a name for each test frame. Only the `counted` faces of the footage count."""
    tests, named = schedule.tests[counted[schedule.tests]], named[counted[schedule.tests]]
    owner, held = schedule.owner[tests], gallery.holdings
    member, accepted = owner != NOBODY, named != NOBODY
    wrong = schedule.owner[gallery.kept] != held.person
    return DayErrors(
        missed=Share.of((named != owner)[member]),
        misnamed=Share.of((accepted & (named != owner))[member]),
        strangers_named=Share.of(accepted[~member]),
        regular_named=Share.of(accepted[schedule.regular[tests]]),
        wrongly_learned=Share.of(wrong[held.in_use & ~held.supervised & counted[gallery.kept]]),
    )
