"""Everything that decides an evaluation's figures."""

from dataclasses import dataclass, fields
from typing import Any

from stillme.errors import InputError
from stillme.evaluation.camera import CAMERAS
from stillme.records import Settings

PROTOCOLS = ("paper", "drift", "own", "site")
MAX_BATCHES = 100
LABELLINGS = ("nearest", "claimed")


@dataclass(frozen=True)
class Options:
    protocols: tuple[str, ...] = ("paper", "drift")
    p: tuple[int, ...] = (6,)  # templates a person; in the paper protocol, also photos a batch
    runs: int = 10
    seed: int = 0
    cropped: bool = False
    scorer: str | None = None  # None: the one that each policy names
    false_accept_rate: float = 0.001  # the gallery's setting, and the FMR at which FNMR is read
    update_far: float | None = None  # of the papers' update threshold; 0 is zeroFAR
    labelling: str = "nearest"
    false_claims: float = 0.1  # the share of members' claims that name somebody else
    guarded: bool = False  # give the papers' policies a live gallery's guards and calibration
    ordered: bool = False  # paper protocol: batches in time order
    test_next: bool = False  # paper protocol: test on the next batch, not the last
    full_length_runs: int = 1  # the other runs may shorten long vectors, and then time nothing
    raw_scores: bool = False
    members: tuple[int, ...] = (1, 4, 18)  # site protocol: the sizes of site
    camera: str = "cheap"  # site protocol: what the photos are seen through
    batches: int = 5  # paper and drift protocols: the batches that are learned

    @classmethod
    def of(cls, given: dict[str, Any]) -> Options:
        known = [option.name for option in fields(cls)]
        for name in given.keys() - known:
            raise InputError(f"there is no option {name!r}; choose from {', '.join(known)}")
        return cls(**given)

    @property
    def batched(self) -> list[str]:
        """The protocols that learn in batches."""
        return [protocol for protocol in self.protocols if protocol != "site"]

    def __post_init__(self) -> None:
        for name in ("protocols", "p", "members"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str | int) else given
            object.__setattr__(self, name, tuple(dict.fromkeys(values)))
        for p in self.p:
            Settings(max_templates=p, false_accept_rate=self.false_accept_rate)
        demands = {
            "protocols": (
                set() < set(self.protocols) <= set(PROTOCOLS),
                "paper, drift, own or site",
            ),
            "p": (bool(self.p), "at least one number"),
            "members": (
                bool(self.members) and all(isinstance(n, int) and n > 0 for n in self.members),
                "whole numbers above 0",
            ),
            "camera": (self.camera in CAMERAS, " or ".join(CAMERAS)),
            "runs": (1 <= self.runs <= 1000, "from 1 to 1000"),
            "batches": (
                isinstance(self.batches, int) and 1 <= self.batches <= MAX_BATCHES,
                f"from 1 to {MAX_BATCHES}",
            ),
            "seed": (self.seed >= 0, "0 or more"),
            "update_far": (0 <= (self.update_far or 0) <= 0.5, "from 0 to 0.5"),
            "labelling": (self.labelling in LABELLINGS, " or ".join(LABELLINGS)),
            "false_claims": (0 <= self.false_claims <= 1, "from 0 to 1"),
            "full_length_runs": (self.full_length_runs >= 0, "0 or more"),
        }
        for name, (met, demand) in demands.items():
            if not met:
                raise InputError(f"{name} must be {demand}, not {getattr(self, name)!r}")
