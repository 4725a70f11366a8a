"""A policy with and without learning and calibration, to tell which of them lowers the errors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from stillme.evaluation.intervals import Interval, paired_interval
from stillme.evaluation.options import Options
from stillme.matching.protocol import Scorer
from stillme.matching.scorers import find_scorer
from stillme.policies.frozen import Frozen
from stillme.policies.protocol import Policy

ARMS = ("no_update", "calibration_alone", "learning_alone", "both")


class Measured(Protocol):
    def values(self, figure: str, /) -> list[float]:
        """One for each run."""


@dataclass(frozen=True)
class Ablation[Result: Measured]:
    """Four outcomes on the same splits, all with the policy's scorer."""

    no_update: Result
    calibration_alone: Result
    learning_alone: Result
    both: Result
    calibrated: bool  # the policy's usual outcome is `both`, and otherwise `learning_alone`

    @property
    def arms(self) -> dict[str, Result]:
        return {arm: getattr(self, arm) for arm in ARMS}

    def difference(self, first: str, second: str, figure: str) -> Interval:
        return paired_interval(*(self.arms[arm].values(figure) for arm in (first, second)))

    def effects(self, figure: str) -> dict[str, Interval]:
        """The steps from `no_update` to the usual outcome. Learning is added last."""
        if not self.calibrated:
            return {"learning": self.difference("learning_alone", "no_update", figure)}
        return {
            "learning": self.difference("both", "calibration_alone", figure),
            "calibration": self.difference("calibration_alone", "no_update", figure),
        }


class BaseTrial[Result: Measured](ABC):
    """One experiment's runs, on which any number of policies can be measured."""

    title: str

    def __init__(self, options: Options) -> None:
        self.options = options
        self._scorer = find_scorer(options.scorer) if options.scorer else None
        self._controls: list[tuple[Scorer, Result, Result]] = []

    @abstractmethod
    def measure(
        self,
        name: str,
        policy: Policy,
        scorer: Scorer,
        calibrated: bool,
        after_run: Callable[[], None] = lambda: None,
    ) -> Result: ...

    def calibrates(self, scorer: Scorer) -> bool:
        return True

    def outcome(
        self, policy: Policy, name: str = "", after_run: Callable[[], None] = lambda: None
    ) -> Result:
        scorer = self._scorer or policy.scorer
        return self.measure(name or policy.name, policy, scorer, self.calibrates(scorer), after_run)

    def ablation(self, policy: Policy, name: str, usual: Result) -> Ablation[Result]:
        """`usual` is the policy's `outcome`, which is one of the four."""
        scorer = self._scorer or policy.scorer
        calibrated = self.calibrates(scorer)
        other = self.measure(name, policy, scorer, not calibrated)
        learning, both = (other, usual) if calibrated else (usual, other)
        return Ablation(*self._without_learning(scorer), learning, both, calibrated)

    def _without_learning(self, scorer: Scorer) -> tuple[Result, Result]:
        """Without and with calibration; measured once for all policies that share a scorer."""
        for known, plain, calibrated in self._controls:
            if known == scorer:
                return plain, calibrated
        plain, calibrated = (self.measure(Frozen.name, Frozen(), scorer, c) for c in (False, True))
        self._controls.append((scorer, plain, calibrated))
        return plain, calibrated
