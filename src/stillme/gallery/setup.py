"""The model, policy and scorer that a gallery's settings name."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from stillme.errors import ModelError, PolicyError
from stillme.matching.calibration import Calibration
from stillme.matching.protocol import Scorer, State
from stillme.matching.scorers import find_scorer
from stillme.policies import POLICIES, find_policy
from stillme.policies.protocol import Policy
from stillme.records import ImpostorTable, Settings
from stillme.vision import FaceReader, ModelSpec, find_model


@dataclass(frozen=True)
class Setup:
    settings: Settings
    model: ModelSpec
    reader: FaceReader
    policy: Policy
    scorer: Scorer
    threads: int | None  # the most that one call may use

    @classmethod
    def of(cls, settings: Settings, own_policy: Policy | None, threads: int | None) -> Setup:
        if own_policy is not None and own_policy.name == settings.policy:
            policy = own_policy
        elif settings.policy.partition("+")[0] in POLICIES and ":" not in settings.policy:
            policy = find_policy(settings.policy)
        else:
            # Never imported by name: opening a file must not run code that it chooses.
            raise PolicyError(
                f"this gallery uses a policy of your own, {settings.policy!r}: "
                "pass it again as Gallery(..., policy=...)"
            )
        if not policy.capped:
            raise PolicyError(
                f"{policy.name} keeps no cap on templates, so only `evaluate` runs it"
            )
        scorer = policy.scorer if settings.scorer is None else find_scorer(settings.scorer)
        model = find_model(settings.model)
        reader = _reader(
            settings.model, model.signature(settings.cropped), settings.cropped, threads
        )
        return cls(settings, model, reader, policy, scorer, threads)

    @cached_property
    def table(self) -> ImpostorTable | None:
        return self.model.table_for(self.settings.cropped)

    def calibration(self, stored: State) -> Calibration:
        return Calibration(self.table, self.settings.threshold is not None).with_arrays(stored)

    @property
    def signature(self) -> str:
        return self.model.signature(self.settings.cropped)

    def require_signature(self, stored: str) -> None:
        if stored != self.signature:
            raise ModelError(
                f"the gallery's vectors were made by {stored}, not {self.signature}",
                "`stillme reembed` moves a gallery to another model",
            )


@lru_cache(maxsize=4)
def _reader(model: str, signature: str, cropped: bool, threads: int | None) -> FaceReader:
    """Shared by galleries, as compiling a model takes longer than reading many photos."""
    return FaceReader(find_model(model), cropped=cropped, threads=threads)
