"""The policies that an evaluation compares, each under a name of its own."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from stillme.errors import LimitError, PolicyError
from stillme.evaluation.options import Options
from stillme.policies import POLICIES, find_policy, require_policy
from stillme.policies.protocol import Policy
from stillme.policies.two_stage import TwoStage

MAX_SWEEP = 100  # settings of one policy


class Entry(NamedTuple):
    policy: Policy
    text: str | None  # what `find_policy` finds it by; None for an object

    @property
    def parameters(self) -> dict[str, str]:
        """As they are written after a name, by key."""
        if self.text is not None:
            return {option.partition("=")[0]: option for option in self.text.split("+")[1:]}
        return {
            key: f"{key}={value!s}"
            for key, value in getattr(self.policy, "__dict__", {}).items()
            if np.isscalar(value) and not key.startswith("_")
        }


def line_up(asked: Iterable[str | Policy], options: Options) -> dict[str, Entry]:
    """Settings of one policy that share a name are told apart by the parameters that differ."""
    by_name: dict[str, list[Entry]] = {}
    for entry in (entry for each in asked for entry in _entries(each, options)):
        namesakes = by_name.setdefault(entry.policy.name, [])
        if entry.text is None or entry.text not in (other.text for other in namesakes):
            namesakes.append(entry)
    lineup: dict[str, Entry] = {}
    for name, namesakes in by_name.items():
        for entry in namesakes:
            label = "+".join([name, *_differences(entry, namesakes)])
            if lineup.setdefault(label, entry) is not entry:
                raise PolicyError(f"two policies are named {label!r}; give each its own name")
    return lineup


def sweep(text: str) -> list[str]:
    """Every combination of the values that slashes separate.

    >>> sweep("mdist+far=0/0.01+claimed")
    ['mdist+far=0+claimed', 'mdist+far=0.01+claimed']
    """
    base, *options = text.split("+")
    parts = (option.partition("=") for option in options)
    choices = [[key + sign + value for value in values.split("/")] for key, sign, values in parts]
    if (count := prod(map(len, choices))) > MAX_SWEEP:
        raise LimitError(f"{text} makes {count:,} settings; the limit is {MAX_SWEEP}")
    return ["+".join([base, *chosen]) for chosen in product(*choices)]


def _entries(given: Any, options: Options) -> Iterator[Entry]:
    """`update_far` and `labelling` apply to built-in policies that were given no parameters."""
    if not isinstance(given, str):
        yield Entry(require_policy(given), None)
        return
    for text in sweep(given):
        policy = find_policy(text)
        if text in POLICIES and isinstance(policy, TwoStage):
            far = policy.far if options.update_far is None else options.update_far
            policy = type(policy)(far=far, claimed=options.labelling == "claimed")
        yield Entry(policy, text if ":" in text else policy.name)


def _differences(entry: Entry, namesakes: list[Entry]) -> list[str]:
    return [
        written
        for key, written in entry.parameters.items()
        if any(other.parameters.get(key) != written for other in namesakes)
    ]
