"""Gathering every reason against an enrolment, so that they are shown and waived together."""

from collections.abc import Collection
from typing import get_args

from stillme.errors import (
    EnrolmentError,
    InputError,
    NotLiveError,
    Objection,
    ObjectionKind,
    PoorFaceError,
    SomebodyElseError,
)

_KINDS: dict[type[InputError], ObjectionKind] = {
    PoorFaceError: "poor",
    SomebodyElseError: "somebody else",
    NotLiveError: "not live",
}


class Objections:
    def __init__(self, labels: list[str], force: bool, waive: Collection[ObjectionKind]) -> None:
        known = get_args(ObjectionKind)
        if isinstance(waive, str) or not all(kind in known for kind in waive):
            raise InputError(f"`waive` takes a list of: {', '.join(known)}")
        self.waived = set(known if force else waive)
        self._labels = labels
        self._found: list[tuple[EnrolmentError, Objection]] = []

    def add(self, sample: int, error: InputError) -> None:
        """An error that cannot be waived is raised at once."""
        error = error.about(sample, self._labels[sample - 1])
        if not isinstance(error, EnrolmentError) or (kind := _KINDS.get(type(error))) is None:
            raise error
        repeated = any(each[:2] == (sample, kind) for _, each in self._found)
        if kind not in self.waived and not repeated:
            self._found.append((error, Objection(sample, kind, error.reason)))

    def raise_any(self) -> None:
        """The first one's error, with all of them in its message and its `objections`."""
        if self._found:
            error = self._found[0][0]
            error.objections = tuple(objection for _, objection in self._found)
            error.advice = next((each.advice for each, _ in self._found if each.advice), "")
            raise error.among(self._labels)
