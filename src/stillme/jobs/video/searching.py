"""Finding the faces in one source's frames."""

from av.video.reformatter import VideoReformatter

from stillme.jobs.video.frames import Frame
from stillme.jobs.video.motion import Change, MotionGate
from stillme.jobs.video.mounting import Mounting
from stillme.jobs.video.sources import SourceState
from stillme.jobs.video.views import View
from stillme.records import Region
from stillme.vision.detector import distinct
from stillme.vision.pipeline import Pipeline
from stillme.vision.tuning import ACCEPTED_ROLLED


class Searcher:
    def __init__(self, pipeline: Pipeline, state: SourceState, region: Region | None) -> None:
        self._pipeline, self._state, self._region = pipeline, state, region
        self._gate, self._mounting, self._converter = MotionGate(), Mounting(), VideoReformatter()

    def __call__(self, frame: Frame, following: bool) -> list[View]:
        """While a track is open every frame is searched, and otherwise those that show change."""
        luma = frame.luma_in(self._region)
        change = Change.SLIGHT if following else self._gate.change(luma, frame.offset)
        turns = self._mounting.turns(
            frame.offset,
            wanted=change is not Change.NONE,
            moved=change is Change.CLEAR,
            following=following,
        )
        if not turns:
            return []
        self._state.searched += 1
        picture = frame.picture(self._converter)
        cutouts = {
            cutout.found: cutout
            for turn in turns
            for cutout in self._pipeline.locate(
                picture, thorough=False, turn=turn, region=self._region
            )
            if cutout.found
            and (turn in (0, self._mounting.usual) or cutout.found.confidence >= ACCEPTED_ROLLED)
        }
        faces = distinct(list(cutouts))
        if faces:
            self._gate.reset()
            self._mounting.saw((face.turn for face in faces), frame.offset)
            self._state.turn = self._mounting.usual
        return [View.of(cutouts[face], face, frame.offset, frame.at) for face in faces]
