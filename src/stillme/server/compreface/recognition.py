"""Recognising and verifying."""

import re
import time
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any
from uuid import UUID

import numpy as np
from fastapi import Query, Request
from pydantic import BaseModel, Field

from stillme.errors import NoFaceError, UnknownPersonError
from stillme.gallery import Gallery
from stillme.records import Face, Match
from stillme.server.api.shapes import Vector
from stillme.server.compreface import dialect, visits
from stillme.server.compreface.retraining import is_withdrawn
from stillme.server.guard import key_of
from stillme.server.service import service_of

router = dialect.new_router()

Json = dict[str, Any]


class Predictions(dialect.Parameters):
    prediction_count: int = Field(1, ge=1)


class Options(Predictions):
    limit: int = Field(0, ge=0, le=10**9)
    det_prob_threshold: float = Field(0, ge=0, le=1)
    face_plugins: str = Field("", description="`landmarks` and `calculator`; others are ignored.")
    status: bool = False
    detect_faces: bool = True

    def faces(self, gallery: Gallery, photo: bytes) -> list[Face]:
        limit = (self.limit or None) if self.detect_faces else 1
        return confident_faces(gallery, photo, self.det_prob_threshold, limit)


class Embeddings(BaseModel):
    embeddings: list[Vector] = Field(min_length=1, max_length=500)


@router.post("/recognize", openapi_extra=dialect.described(Options))
async def recognize(request: Request) -> Json:
    service, (photo, options) = service_of(request), await dialect.read_upload(request, Options)
    gallery, source = service.gallery, _source(request)

    def work() -> Json:
        started, faces = time.perf_counter(), options.faces(gallery, photo)
        matches = gallery.identify(faces, source=source, learn=False)
        with suppress(UnknownPersonError):  # forgotten just now
            if visits.is_new(gallery, source, photo, matches):
                matches = gallery.identify(faces, source=source)
        service.metrics.count_decisions("identify", matches)
        answers = [{"subjects": _subjects(gallery, match, options)} for match in matches]
        return _result(gallery, options, faces, answers, started)

    return await service.pool.run(work)


@router.post("/faces/{image_id}/verify", openapi_extra=dialect.described(Options))
async def verify(request: Request, image_id: UUID) -> Json:
    """Compares with the image's subject, by all their templates. Stores nothing."""
    service, (photo, options) = service_of(request), await dialect.read_upload(request, Options)
    gallery, source = service.gallery, _source(request)

    def work() -> Json:
        started, name = time.perf_counter(), dialect.required_face(gallery, image_id).person
        faces = options.faces(gallery, photo)
        matches = [gallery.verify(name, face, source=source, learn=False) for face in faces]
        answers = [{"subject": name, "similarity": _similarity(match)} for match in matches]
        return _result(gallery, options, faces, answers, started)

    return await service.pool.run(work)


@router.post("/embeddings/recognize")
async def recognize_embeddings(
    request: Request, body: Embeddings, asked: Annotated[Predictions, Query()]
) -> Json:
    """The vectors must be of this gallery's model. Stores nothing."""
    service, source = service_of(request), _source(request)

    def recognised(vector: list[float]) -> Json:
        (match,) = service.gallery.identify(np.array(vector), source=source, learn=False)
        return {"embedding": vector, "similarities": _subjects(service.gallery, match, asked)}

    return await service.pool.run(lambda: {"result": [*map(recognised, body.embeddings)]})


@router.post("/embeddings/faces/{image_id}/verify")
async def verify_embeddings(request: Request, image_id: UUID, body: Embeddings) -> Json:
    service, source = service_of(request), _source(request)

    def work() -> Json:
        name = dialect.required_face(service.gallery, image_id).person
        results: list[Json] = []
        for vector in body.embeddings:
            match = service.gallery.verify(name, np.array(vector), source=source, learn=False)
            results.append({"embedding": vector, "similarity": _similarity(match)})
        return {"result": sorted(results, key=lambda result: -result["similarity"])}

    return await service.pool.run(work)


def confident_faces(
    gallery: Gallery, photo: bytes, least: float, limit: int | None = None
) -> list[Face]:
    found = gallery.faces(photo, limit=limit)
    if faces := [face for face in found if dialect.probability(face) >= least]:
        return faces
    raise NoFaceError("no face was found")


def _source(request: Request) -> str:
    key = key_of(request)
    return key.name if key.scope == "enrol" else "compreface"


def _similarity(match: Match) -> float:
    return dialect.similarity(match.score, match.threshold, bool(match))


def _subjects(gallery: Gallery, match: Match, asked: Predictions) -> list[Json]:
    """Only the accepted name reaches 0.4. The nearest come back anyway, as clients expect."""
    listed = (each for each in match.candidates if not is_withdrawn(gallery, each.person))
    return [
        {
            "subject": name,
            "similarity": dialect.similarity(score, match.threshold, name == match.person),
        }
        for name, score in islice(listed, min(asked.prediction_count, len(match.candidates)))
    ]


def _result(
    gallery: Gallery, options: Options, faces: list[Face], answers: list[Json], started: float
) -> Json:
    plugins = re.split(r"[,\s]+", options.face_plugins)
    for face, answer in zip(faces, answers, strict=True):
        corners = zip(("x_min", "y_min", "x_max", "y_max"), face.box or (0,) * 4, strict=True)
        answer["box"] = {"probability": dialect.probability(face), **dict(corners)}
        if "landmarks" in plugins and face.landmarks is not None:
            answer["landmarks"] = face.landmarks.round().astype(int).tolist()
        if "calculator" in plugins:
            answer["embedding"] = face.vector.tolist()
        if options.status:  # the steps are not timed apart
            answer["execution_time"] = {"detector": round(1000 * (time.perf_counter() - started))}
    if not options.status:
        return {"result": answers}
    versions = {"detector": "stillme.yunet", "calculator": f"stillme.{gallery.settings.model}"}
    return {"result": answers, "plugins_versions": versions}
