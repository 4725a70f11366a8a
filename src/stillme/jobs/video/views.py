"""One face in one frame, with its merit for recognition."""

from dataclasses import dataclass
from functools import cached_property

from stillme.records import Face
from stillme.vision.crops import Cutout
from stillme.vision.detector import Detection
from stillme.vision.quality import judge


@dataclass(frozen=True, eq=False)
class View:
    cutout: Cutout
    found: Detection
    offset: float
    at: float
    merit: float

    @cached_property
    def place(self) -> complex:
        """The centre of the face, as x + iy."""
        return complex(*self.found.centre.tolist())

    @classmethod
    def of(cls, cutout: Cutout, found: Detection, offset: float, at: float) -> View:
        eye, other_eye, nose = found.landmarks[:3]
        across = other_eye - eye
        turned = abs(float((nose - eye) @ across / (across @ across + 1e-6)) - 0.5)
        merit = judge(cutout).quality * found.confidence * max(1 - turned, 0.1)
        return cls(cutout, found, offset, at, merit)


@dataclass(frozen=True, eq=False)
class Choice:
    """The best view of a spell, embedded. It holds no pixels but the face's crop."""

    face: Face
    merit: float
    offset: float
    at: float
