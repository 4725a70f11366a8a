"""Every error that stillme raises on purpose."""

from typing import Literal, NamedTuple, Self

ObjectionKind = Literal["poor", "somebody else", "not live"]


class Objection(NamedTuple):
    """A reason not to enrol a sample, which may be waived."""

    sample: int  # from 1
    kind: ObjectionKind
    reason: str


class StillmeError(Exception):
    """The base of the tree. The message names the cause and is fit to show to a user."""


class InputError(StillmeError):
    """A value that the caller gave cannot be used."""

    sample: int | None = None  # from 1, where it is about one of a call's samples
    _reason: str | None = None

    @property
    def reason(self) -> str:
        """The message, without the label that says which sample it is about."""
        return self._reason or str(self)

    def about(self, sample: int, label: str) -> Self:
        """The same error, for that sample. An empty label adds nothing to the message."""
        error = type(self)(f"{label}: {self}" if label else str(self))
        error.sample, error._reason = sample, self.reason
        return error


class PhotoError(InputError):
    """A photo is missing, damaged or not an image."""


class LimitError(InputError):
    """Input is past a stated limit."""


class VectorError(InputError):
    """A vector has the wrong length, no direction, or values that are not finite."""


class EnrolmentError(InputError):
    """A sample cannot be enrolled."""

    objections: tuple[Objection, ...] = ()  # to every sample of the call, this one first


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
