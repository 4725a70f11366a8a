"""From a sample's faces to the vectors that are scored and stored."""

from typing import NamedTuple

import numpy as np

from stillme.gallery import scoring
from stillme.gallery.index import GalleryView
from stillme.gallery.samples import normalised
from stillme.gallery.scoring import Scores
from stillme.matching import visits
from stillme.matching.protocol import NOBODY, Legibility
from stillme.records import Face, Floats, Integers


class Probe(NamedTuple):
    face: Face  # for a visit, its best frame
    vector: Floats  # to score
    stored: Floats  # normalised
    length: float
    coherence: float = 1.0  # the length of the mean that `stored` was normalised from
    frames: Scores | None = None  # their scores, where they disagree: a person's lowest counts

    @property
    def one_person(self) -> bool:
        return self.frames is None


def legibility(probes: list[Probe]) -> Legibility:
    return Legibility(*np.array([(p.face.quality, p.length) for p in probes], np.float32).T)


def _vectors(probes: list[Probe]) -> Floats:
    return np.stack([probe.vector for probe in probes])


def scores(
    view: GalleryView, probes: list[Probe], source: str, claimed: int, threshold: float
) -> Scores:
    """Of the people whom a decision needs. A visit or a claim has a single probe."""
    if (frames := probes[0].frames) is not None:
        return _among(view, frames.people, probes, source)
    scored = _vectors(probes), source, legibility(probes)
    if claimed != NOBODY and (clear := scoring.of_clear_claim(view, claimed, *scored, threshold)):
        return clear
    return scoring.leaders(view, claimed, *scored)


def all_scores(view: GalleryView, samples: list[list[Face]], source: str) -> Floats:
    """Samples × everybody. A sample is one face, or the frames of a visit."""
    probes = [of_visit(view, frames, NOBODY, source, everybody=True) for frames in samples]
    if not probes or not view.names:
        return np.empty((len(probes), len(view.names)), np.float32)
    return _among(view, view.everybody, probes, source).values


def _among(view: GalleryView, people: Integers, probes: list[Probe], source: str) -> Scores:
    found = scoring.among(view, people, _vectors(probes), source, legibility(probes))
    values = found.values.copy()
    for row, probe in enumerate(probes):
        if probe.frames is not None:
            np.minimum(values[row], probe.frames.values.min(0), out=values[row])
    return found._replace(values=values)


def of_face(view: GalleryView, face: Face) -> Probe:
    vector, length = normalised(face.vector, view.length)
    return Probe(face, vector, vector, length)


def of_visit(
    view: GalleryView, found: list[Face], claimed: int, source: str, *, everybody: bool = False
) -> Probe:
    """`claimed` is a row of the view, or NOBODY. `everybody` prepares it for `all_scores`."""
    probes = [of_face(view, face) for face in found]
    if len(probes) == 1 or not view.names:
        return probes[-1]
    frames = _vectors(probes)
    merit = np.array([face.quality * face.confidence for face in found], np.float32)
    if (suspect := claimed) == NOBODY:
        first = scoring.leaders(view, NOBODY, visits.pooled(frames, merit)[None], source, None)
        suspect = int(first.people[first.values.argmax()])
    rows, one_person = visits.frames_to_use(frames, view.profiles[0, suspect], view.levels)
    probes = [probes[row] for row in rows]
    if not one_person:  # whichever frame is the visitor's own, it must pass
        scored = _vectors(probes), source, legibility(probes)
        if everybody:
            each = scoring.among(view, view.everybody, *scored)
        else:
            each = scoring.leaders(view, suspect, *scored)
        return probes[int(each.values[:, each.column(suspect)].argmin())]._replace(frames=each)
    best, mean = probes[int(merit[rows].argmax())], visits.pooled(frames[rows], merit[rows])
    length = max(probe.length for probe in probes)
    stored, coherence = visits.as_sighting(mean, best.vector, view.levels)
    return Probe(best.face, mean, stored, length, coherence)
