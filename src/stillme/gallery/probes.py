"""From a sample's faces to the vectors that are scored and stored."""

from typing import NamedTuple

import numpy as np

from stillme.gallery.index import GalleryView
from stillme.gallery.samples import normalised
from stillme.matching import visits
from stillme.matching.protocol import NOBODY, Legibility
from stillme.records import Face, Floats


class Probe(NamedTuple):
    face: Face  # for a visit, its best frame
    vector: Floats  # to score
    stored: Floats  # normalised
    length: float
    coherence: float = 1.0  # the length of the mean that `stored` was normalised from
    lowest: Floats | None = None  # where frames disagree, each person's lowest score among them

    @property
    def one_person(self) -> bool:
        return self.lowest is None


def legibility(probes: list[Probe]) -> Legibility:
    return Legibility(*np.array([(p.face.quality, p.length) for p in probes], np.float32).T)


def scores(view: GalleryView, probes: list[Probe], source: str) -> Floats:
    found = view.scores(np.stack([probe.vector for probe in probes]), source, legibility(probes))
    for row, probe in enumerate(probes):
        if probe.lowest is not None:
            np.minimum(found[row], probe.lowest, out=found[row])
    return found


def of_face(view: GalleryView, face: Face) -> Probe:
    vector, length = normalised(face.vector, view.length)
    return Probe(face, vector, vector, length)


def of_visit(view: GalleryView, found: list[Face], claimed: int, source: str) -> Probe:
    """`claimed` is a row of the view, or NOBODY."""
    probes = [of_face(view, face) for face in found]
    if len(probes) == 1 or not view.names:
        return probes[-1]
    frames = np.stack([probe.vector for probe in probes])
    merit = np.array([face.quality * face.confidence for face in found], np.float32)
    if claimed == NOBODY:
        claimed = int(view.scores(visits.pooled(frames, merit)[None], source).argmax())
    rows, one_person = visits.frames_to_use(frames, view.profiles[0, claimed], view.levels)
    probes = [probes[row] for row in rows]
    if not one_person:  # whichever frame is the visitor's own, it must pass
        each = scores(view, probes, source)
        return probes[int(each[:, claimed].argmin())]._replace(lowest=each.min(0))
    best, mean = probes[int(merit[rows].argmax())], visits.pooled(frames[rows], merit[rows])
    length = max(probe.length for probe in probes)
    stored, coherence = visits.as_sighting(mean, best.vector, view.levels)
    return Probe(best.face, mean, stored, length, coherence)
