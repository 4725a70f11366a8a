"""Deciding visits in progress, within the false accept rate of a single decision.

Each look gets a share of the rate, and one attempt's shares sum to at most 1.
A look stores nothing until it names somebody or is the last.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from stillme.gallery import Gallery
from stillme.jobs.video.attempts import Look
from stillme.jobs.video.views import Choice
from stillme.records import Face, Match, Visit

_FIRST_SHARE = 0.4  # large, because most visits are short and this look names them in time


@dataclass(frozen=True)
class TrackEvent:
    """The decision on one track. The time, and the match's box, are those of its best frame."""

    source: str
    at: datetime
    offset: float  # seconds from the start of the recording, or of watching
    match: Match


def share(earlier: int, *, last: bool) -> float:
    """A look's share of the rate. It falls slowly, so a late look can still name a member."""
    left: float = (1 - _FIRST_SHARE) * earlier**-0.5 if earlier else 1.0
    return left if last else left - share(earlier + 1, last=True)


class _Trial(NamedTuple):
    look: Look
    visit: Visit
    rate: float | None
    match: Match

    @property
    def best(self) -> Choice:
        shown = [c for c in self.look.choices if c.face.box == self.match.box]
        return max(shown, key=lambda choice: choice.face.quality * choice.face.confidence)

    @property
    def is_news(self) -> bool:
        """False if the attempt is named and this repeats the name, or is one unmatched frame."""
        named = self.look.outcome.person
        glimpse = self.match.refusal == "no match" and len(self.look.choices) == 1
        return named is None or not (self.match.person == named or glimpse)


class Decider:
    """For one source. With `from_camera`, liveness is checked unless its settings say otherwise."""

    def __init__(
        self,
        gallery: Gallery,
        source: str,
        *,
        learn: bool,
        false_accept_rate: float | None,
        from_camera: bool = False,
    ) -> None:
        self._gallery, self._source = gallery, source
        self._identify = partial(gallery.identify, source=source, from_camera=from_camera)
        self._learn, self._asked = learn, false_accept_rate

    def __call__(self, looks: Sequence[Look]) -> list[TrackEvent]:
        """For the looks that came due in one frame. After an error they can be given again."""
        latest = {(id(look.outcome), look.part): look for look in looks}.values()
        trials = [self._try(look) for look in latest if look.part > look.outcome.part]
        ended = [trial for trial in trials if trial.match or trial.look.last]
        new = [trial for trial in ended if trial.is_news]
        events = self._conclude(new) if new else []
        for trial in trials:
            trial.look.outcome.looks += 1
            trial.look.outcome.choices = trial.look.choices
            if trial.match.live is False:
                trial.look.outcome.not_live = trial.look
        for trial in ended:
            trial.look.outcome.part, trial.look.outcome.person = trial.look.part, trial.match.person
        return events

    def _try(self, look: Look) -> _Trial:
        visit, rate = Visit(choice.face for choice in look.choices), self._rate(look)
        (match,) = self._identify(visit, learn=False, false_accept_rate=rate)
        # A print must not pass by being moved to where it cannot be judged.
        refused = look.outcome.not_live
        if match.live is None and refused and refused.choices != look.choices:
            return self._try(replace(look, choices=refused.choices))
        return _Trial(look, visit, rate, match)

    def _rate(self, look: Look) -> float | None:
        settings, own = self._gallery.settings, self._gallery.source_rules(self._source)
        asked = [rate for rate in (self._asked, own.false_accept_rate) if rate is not None]
        # Repeating the same faces adds no chance of a false accept, so their share is reused.
        earlier = look.outcome.looks - (look.choices == look.outcome.choices)
        if not earlier and not asked and settings.threshold is not None:
            return None  # the operator's threshold; the rate bounds what further looks add
        return min([settings.false_accept_rate, *asked]) * share(earlier, last=look.last)

    def _conclude(self, trials: list[_Trial]) -> list[TrackEvent]:
        at = datetime.fromtimestamp(max(trial.best.at for trial in trials), UTC)

        def identify(sample: Visit | list[Face], rate: float | None, look: Look) -> list[Match]:
            return self._identify(
                sample,
                at=at,
                learn=self._learn,
                false_accept_rate=rate,
                request_id=look.id,  # a commit may have succeeded whose answer was lost
            )

        # Visits that match one person are sent as one photo, so that only one gets the name.
        named = Counter(trial.match.person for trial in trials if trial.match)
        rivals = [trial for trial in trials if named[trial.match.person] > 1]
        decided = [(t, identify(t.visit, t.rate, t.look)[0]) for t in trials if t not in rivals]
        if rivals:
            photo = [trial.best.face for trial in rivals]
            decided += zip(rivals, identify(photo, self._asked, rivals[0].look), strict=True)
        return [
            TrackEvent(self._source, at, round(t.best.offset, 3), match) for t, match in decided
        ]
