"""Finding the faces in one source's frames."""

from collections.abc import Callable
from functools import cache, partial
from math import inf

from av.video.reformatter import VideoReformatter
from PIL.Image import Image

from stillme.jobs.video.frames import Frame
from stillme.jobs.video.motion import Change, MotionGate
from stillme.jobs.video.mounting import Mounting
from stillme.jobs.video.sources import SourceState
from stillme.jobs.video.views import View
from stillme.records import Region
from stillme.vision.crops import Cutout
from stillme.vision.detector import Detection, distinct
from stillme.vision.pipeline import Pipeline
from stillme.vision.tuning import ACCEPTED_ROLLED

_WHOLE_EVERY = 0.19  # seconds; so a newcomer is seen a tenth of a second later at most
_FEW = 4  # faces; more close looks cost as much as a whole search


class Searcher:
    def __init__(self, pipeline: Pipeline, state: SourceState, region: Region | None) -> None:
        self._pipeline, self._state, self._region = pipeline, state, region
        self._gate, self._mounting, self._converter = MotionGate(), Mounting(), VideoReformatter()
        self._faces: list[Detection] = []  # of the last frame
        self._whole_at = -inf

    def __call__(self, frame: Frame, following: bool) -> list[View]:
        """While a track is open every frame is searched, and otherwise those that show change."""
        picture = cache(partial(frame.picture, self._converter))
        cutouts = self._followed(picture, frame.offset) or self._whole(picture, frame, following)
        by_face = {cutout.found: cutout for cutout in cutouts if cutout.found}
        self._faces = distinct(list(by_face))
        if self._faces:
            self._gate.reset()
            self._mounting.saw((face.turn for face in self._faces), frame.offset)
            self._state.turn = self._mounting.usual
        return [View.of(by_face[face], face, frame.offset, frame.at) for face in self._faces]

    def _followed(self, picture: Callable[[], Image], offset: float) -> list[Cutout]:
        """The last frame's faces, if all are found again and a whole search is not yet due."""
        if not 0 < len(self._faces) <= _FEW or offset - self._whole_at >= _WHOLE_EVERY:
            return []
        cutouts = self._pipeline.follow(picture(), self._faces, self._region)
        if len(cutouts) < len(self._faces):
            return []
        self._state.searched += 1
        return cutouts

    def _whole(self, picture: Callable[[], Image], frame: Frame, following: bool) -> list[Cutout]:
        luma = frame.luma_in(self._region)
        change = Change.SLIGHT if following else self._gate.change(luma, frame.offset)
        turns = self._mounting.turns(
            frame.offset,
            wanted=change is not Change.NONE,
            moved=change is Change.CLEAR,
            following=following,
        )
        if turns:
            self._state.searched, self._whole_at = self._state.searched + 1, frame.offset
        return [
            cutout
            for turn in turns
            for cutout in self._pipeline.locate(
                picture(), thorough=False, turn=turn, region=self._region
            )
            if cutout.found
            and (turn in (0, self._mounting.usual) or cutout.found.confidence >= ACCEPTED_ROLLED)
        ]
