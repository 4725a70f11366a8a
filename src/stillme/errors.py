"""Every error that stillme raises on purpose."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

ObjectionKind = Literal["poor", "somebody else", "not live"]

_MOST_TOLD = 5  # objections in one message


class Objection(NamedTuple):
    """A reason not to enrol a sample, which may be waived."""

    sample: int  # from 1
    kind: ObjectionKind
    reason: str


class StillmeError(Exception):
    """The base of the tree. The message names the cause and is fit to show to a user.

    It is `problem`, and then any `advice`, which may name an argument, a command or a variable.
    """

    def __init__(self, problem: str = "", advice: str = "") -> None:
        super().__init__(f"{problem}; {advice}" if advice else problem)
        self.problem, self.advice = problem, advice


class InputError(StillmeError):
    """A value that the caller gave cannot be used."""

    sample: int | None = None  # from 1, where it is about one of a call's samples
    _reason: str | None = None

    @property
    def reason(self) -> str:
        """The problem, without the label that says which sample it is about."""
        return self._reason or self.problem

    def about(self, sample: int, label: str) -> Self:
        """The same error, for that sample. An empty label adds nothing to the message."""
        error = type(self)(_labelled(label, self.reason), self.advice)
        error.sample, error._reason = sample, self.reason
        return error

    def among(self, labels: Sequence[str]) -> Self:
        """The same error, with the call's samples named by these labels."""
        return self if self.sample is None else self.about(self.sample, labels[self.sample - 1])


class PhotoError(InputError):
    """A photo is missing, damaged or not an image."""


class LimitError(InputError):
    """Input is past a stated limit."""


class VectorError(InputError):
    """A vector has the wrong length, no direction, or values that are not finite."""


class EnrolmentError(InputError):
    """A sample cannot be enrolled."""

    objections: tuple[Objection, ...] = ()  # to every sample of the call, this one first

    def among(self, labels: Sequence[str]) -> Self:
        if not self.objections:
            return super().among(labels)
        told = [_labelled(labels[each.sample - 1], each.reason) for each in self.objections]
        untold = [f"{len(told) - _MOST_TOLD} more"] if len(told) > _MOST_TOLD else []
        error = type(self)("; also, ".join(told[:_MOST_TOLD] + untold), self.advice)
        error.sample, error._reason, error.objections = self.sample, self.reason, self.objections
        return error


class NoFaceError(EnrolmentError):
    """The photo shows no face."""


class SeveralFacesError(EnrolmentError):
    """The photo shows more than one face, and none was chosen."""


class PoorFaceError(EnrolmentError):
    """The face is too small, blurred or dark."""


class SomebodyElseError(EnrolmentError):
    """The face is clearly not that of the named person."""


class NotLiveError(EnrolmentError):
    """The face was refused by the liveness check."""


class NotFoundError(StillmeError):
    """No such sighting, template, update or key."""


class UnknownPersonError(NotFoundError):
    """Nobody is enrolled under the name."""


class ConflictError(StillmeError):
    """The request does not fit the gallery as it is now."""


class SourceOffError(ConflictError):
    """A call names a source that is turned off."""


class WorseModelError(ConflictError):
    """Another model would clearly recognise this gallery's people less well."""


class SettingsError(StillmeError):
    """A setting is out of range, or differs from the one stored."""

    setting: str | None = None  # these two are set for a value that the setting cannot take
    fault: str | None = None

    @classmethod
    def of(cls, setting: str, fault: str) -> Self:
        error = cls(f"{setting} {fault}")
        error.setting, error.fault = setting, fault
        return error


class LooseThresholdError(SettingsError):
    """A fixed threshold would let strangers in, and was not forced."""


class ModelError(StillmeError):
    """A model is unknown, cannot be had, or fails its checksum."""


class PolicyError(StillmeError):
    """A policy is unknown, or broke the protocol."""


class StorageError(StillmeError):
    """The database cannot be opened, read or written."""


class EncryptionKeyError(StorageError):
    """The key of an encrypted gallery is missing or wrong."""


class DamageError(StorageError):
    """Stored data is not as it was written."""


class UnknownOutcomeError(StorageError):
    """The database went away during a commit. After any other error, nothing has changed."""


def _labelled(label: str, reason: str) -> str:
    return f"{label}: {reason}" if label else reason
