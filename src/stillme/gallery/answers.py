"""From a request's faces to an answer for each, and the sighting that it would leave."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from stillme.gallery import probes
from stillme.gallery.index import GalleryView
from stillme.gallery.probes import Probe
from stillme.gallery.scoring import Scores
from stillme.matching import decisions
from stillme.matching.decisions import Decision
from stillme.matching.protocol import NOBODY
from stillme.records import Candidate, Face, Floats, Match, Refusal, SourceRules
from stillme.records.faces import LEARNABLE_QUALITY
from stillme.records.matches import LIVENESS_REFUSALS
from stillme.store.clock import DAY

# A face that fewer strangers than the first rate would outscore keeps its crop. Up to the second,
# it does so for a day, in which an update may still learn it. On FG-NET that names 268 of 906
# members' visits in place of 247.
_CLOSE_RATE, _NEAR_RATE = 0.02, 0.1
_NO_SCORE = -1.0
NO_RULES = SourceRules("off")
_REASONS: dict[Refusal, str] = {
    "no face": "no face was found",
    "nobody enrolled": "no face is enrolled to compare with",
    "rejected face": "it resembles a face that was rejected for this person",
    "not live": "it seems to be a print or a screen, not a live face",
    "liveness unknown": "this source requires a live face, and this one cannot be judged",
    "suspended": "this person is suspended",
    "ended": "this person's end date has passed",
}


@dataclass(frozen=True)
class Request:
    name: str | None  # the claim
    at: float
    source: str
    rate: float | None
    key: str | None
    visit: bool
    rules: SourceRules = NO_RULES


class Seen(NamedTuple):
    faces: list[Face]
    live: list[bool | None]  # for each face; for a visit, one for them all


class Answer(NamedTuple):
    person: int | None  # claimed or recognised
    match: Match
    sighting: dict[str, Any] | None = None
    probe: Probe | None = None  # if it was scored


def decide(view: GalleryView, request: Request, claimed: int | None, seen: Seen) -> list[Answer]:
    row = NOBODY if claimed is None else view.row(claimed)
    if request.visit and seen.faces:
        probed = [probes.of_visit(view, seen.faces, row, request.source)]
    else:
        probed = [probes.of_face(view, face) for face in seen.faces]
    threshold = _threshold(view, request)
    if not probed:
        match = Match(None, _NO_SCORE, threshold, reason=_REASONS["no face"], refusal="no face")
        return [] if claimed is None else [Answer(claimed, match)]
    if not view.names or (claimed is not None and row == NOBODY):
        return [
            _unscored(view, request, claimed, probe, live, threshold)
            for probe, live in zip(probed, seen.live, strict=True)
        ]
    scores = probes.scores(view, probed, request.source, row, threshold)
    if claimed is None:
        refused = [_liveness_refusal(request, live) is not None for live in seen.live]
        verdicts = _identify(scores.values, refused, threshold)
    else:
        verdicts = [decisions.verify(scores.values[0], scores.column(row), threshold)]
    return [
        _scored(view, request, claimed, threshold, probe, live, scores.of_probe(number), verdict)
        for number, (probe, live, verdict) in enumerate(
            zip(probed, seen.live, verdicts, strict=True)
        )
    ]


def _identify(scores: Floats, refused: list[bool], threshold: float) -> list[Decision]:
    """A print, such as the photo on a badge, does not take the name from a live face."""
    if len(set(refused)) == 1:
        return decisions.identify(scores, threshold)
    apart = {
        kind: iter(decisions.identify(scores[np.equal(refused, kind)], threshold))
        for kind in (False, True)
    }
    return [next(apart[kind]) for kind in refused]


def _threshold(view: GalleryView, request: Request) -> float:
    view.setup.settings.require_no_looser(request.rate)
    identify = request.name is None
    return float(view.threshold(request.source, identify=identify, asked=request.rate).value)


def _unscored(
    view: GalleryView,
    request: Request,
    claimed: int | None,
    probe: Probe,
    live: bool | None,
    threshold: float,
) -> Answer:
    """It is kept all the same, so that the first person can be enrolled from a camera."""
    refusal = _liveness_refusal(request, live) or "nobody enrolled"
    reason, box = _REASONS[refusal], probe.face.box
    match = Match(None, _NO_SCORE, threshold, box, reason=reason, live=live, refusal=refusal)
    if claimed is not None or view.length is None:
        return Answer(claimed, match)
    return Answer(None, match, _sighting(view, request, probe, match, None, None, True))


def _scored(
    view: GalleryView,
    request: Request,
    claimed: int | None,
    threshold: float,
    probe: Probe,
    live: bool | None,
    scores: Scores,
    verdict: Decision,
) -> Answer:
    rows, values, _ = scores
    recognised = int(view.ids[rows[verdict.person]]) if verdict.accepted else None
    refusal = _liveness_refusal(request, live)
    if recognised is not None:
        refusal = refusal or _bar(view, request, recognised)
    elif refusal is None:
        vetoed = _vetoed(request, scores, verdict, threshold)
        refusal = "rejected face" if vetoed else "no match"
    reason = verdict.reason if refusal is None else _REASONS.get(refusal, verdict.reason)
    if refusal == "no match" and not probe.one_person:
        reason = "the frames show different people"
    match = Match(
        person=None if refusal else view.names[rows[verdict.person]],
        score=float(values[verdict.person]),
        threshold=threshold,
        box=probe.face.box,
        reason=reason,
        candidates=tuple(Candidate(view.names[rows[p]], float(values[p])) for p in verdict.ranking),
        live=live,
        refusal=refusal,
    )
    nearest = int(view.ids[rows[verdict.ranking[0]]])
    sighting = _sighting(view, request, probe, match, claimed, nearest, verdict.unambiguous)
    return Answer(claimed or recognised, match, sighting, probe)


def _liveness_refusal(request: Request, live: bool | None) -> Refusal | None:
    if live is None:
        return "liveness unknown" if request.rules.liveness == "require" else None
    return None if live else "not live"


def _bar(view: GalleryView, request: Request, person: int) -> Refusal | None:
    if person not in view.barred:
        return None
    if (ends_at := view.barred[person]) is None:
        return "suspended"
    return "ended" if max(request.at, time.time()) >= ends_at else None  # `at` can be backdated


def _vetoed(request: Request, scores: Scores, verdict: Decision, threshold: float) -> bool:
    """Whether it would have matched but for a rejected face, which sets the score to 0."""
    column = verdict.person if request.name else int(scores.before_vetoes.argmax())
    return bool(scores.values[column] == 0 and scores.before_vetoes[column] > threshold)


def _sighting(
    view: GalleryView,
    request: Request,
    probe: Probe,
    match: Match,
    claimed: int | None,
    nearest: int | None,
    unambiguous: bool,
) -> dict[str, Any]:
    face = probe.face
    crop = face.crop if view.setup.settings.keep_crops else None
    seconds = _crop_seconds(view, request, match) if crop else None
    # The liveness check ran, and was inconclusive.
    in_doubt = (
        request.rules.liveness != "off" and match.live is None and face.surroundings is not None
    )
    return {
        "seen_at": request.at,
        "source": request.source,
        "claimed_id": claimed,
        "nearest_id": nearest,
        "accepted": bool(match),
        "accepted_without_learning": None,
        "learnable": unambiguous
        and probe.one_person
        and not in_doubt
        and face.quality >= LEARNABLE_QUALITY
        and match.refusal not in (*LIVENESS_REFUSALS, "suspended", "ended"),
        "score": match.score,
        "threshold": match.threshold,
        "quality": float(face.quality),
        "length": probe.length,
        "coherence": probe.coherence,
        "vector": probe.stored,
        "crop": None if seconds == 0 else crop,
        "crop_seconds": seconds,
        "live": match.live,
        "refusal": match.refusal,
    }


def _crop_seconds(view: GalleryView, request: Request, match: Match) -> float | None:
    """For how long its picture is kept. None: for as long as the sighting."""
    if view.setup.settings.keep_stranger_crops or request.name is not None:
        return None
    if match.refusal not in ("no match", "nobody enrolled"):
        return None
    kept = request.rules.stranger_minutes * 60
    if not match.candidates:
        return kept
    level = partial(view.matcher.threshold, source=request.source, identify=True)
    if match.score <= level(_NEAR_RATE).value:
        return kept
    return None if match.score > level(_CLOSE_RATE).value else max(kept, DAY)
