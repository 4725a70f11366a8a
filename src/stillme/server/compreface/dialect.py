"""CompreFace's way of putting things: error codes, image ids, uploads and similarities."""

from math import tanh
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import Base64Bytes, BaseModel, Field, model_validator

from stillme.errors import NotFoundError
from stillme.gallery import Gallery
from stillme.records import Face, Template
from stillme.server.api.submissions import query_parameters
from stillme.server.compreface.retraining import is_withdrawn
from stillme.server.failures import Failure, Refusal
from stillme.server.guard import guarded
from stillme.server.service import service_of
from stillme.server.uploads import media_type, read_form

PREFIX = "/api/v1/"
ACCEPTED, REFUSED = 0.6, 0.39  # the least similarity of one, and the most of the other

_CODES = {
    "missing_key": 20,
    "bad_key": 10,
    "forbidden": 32,
    "bad_photo": 21,
    "invalid": 26,
    "over_limit": 26,
    "no_face": 28,
    "several_faces": 31,
    "no_file": 34,
    "bad_vector": 37,
    "storage": 41,
    "unknown_person": 42,
    "conflict": 43,
    "unknown_image": 44,
}
_FIRST_IMAGE = UUID("57111e00-0000-4000-8000-000000000000").int

_FILE = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}


class Parameters(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_empty(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}


class ErrorBody(BaseModel):
    message: str
    code: int


class _Encoded(BaseModel):
    file: Base64Bytes = Field(repr=False)


def new_router() -> APIRouter:
    return guarded("admin", "enrol", prefix=f"{PREFIX}recognition", tags=["CompreFace"])


def response(failure: Failure) -> JSONResponse:
    body = ErrorBody(message=failure.message, code=_CODES.get(failure.code, 0))
    status = 400 if failure.status in (409, 422) else failure.status
    return JSONResponse(body.model_dump(), status, failure.headers)


def image_id(face: int) -> str:
    return str(UUID(int=_FIRST_IMAGE + face))


def enrolled_face(gallery: Gallery, image: UUID) -> Template | None:
    """Learned faces are not images of the collection."""
    try:
        face = gallery.template(image.int - _FIRST_IMAGE)
    except NotFoundError:
        return None
    return None if face.learned or is_withdrawn(gallery, face.person) else face


def required_face(gallery: Gallery, image: UUID) -> Template:
    if (face := enrolled_face(gallery, image)) is None:
        raise Refusal(404, "unknown_image", f"there is no image {image}")
    return face


def described(parameters: type[Parameters]) -> dict[str, Any]:
    """The OpenAPI of a route that calls `read_upload`."""
    body = {"content": {"multipart/form-data": {"schema": _FILE}}}
    return {"parameters": query_parameters(parameters), "requestBody": body}


async def read_upload[P: Parameters](request: Request, parameters: type[P]) -> tuple[bytes, P]:
    """The photo, and the parameters from the query or else from the form."""
    service_of(request).pool.require_room()
    if media_type(request) == "application/json":
        photo = _Encoded.model_validate_json(await request.body()).file
        return photo, parameters.model_validate(dict(request.query_params))
    form = await read_form(request)
    in_query = {name: value for name, value in request.query_params.items() if value}
    for file in form.files:
        if file.part == "file":
            return file.content, parameters.model_validate(form.fields | in_query)
    raise Refusal(400, "no_file", "send the photo as the part `file`, or in JSON as base64")


def probability(face: Face) -> float:
    """Our detector gives a plain face about 0.9, where clients' thresholds expect 0.99."""
    return round(1 - (1 - face.confidence) ** 2, 5)


def similarity(score: float, threshold: float, accepted: bool) -> float:
    """It rises with the score, and jumps at the threshold across the band that clients doubt.

    >>> similarity(0.4, 0.4, True), similarity(0.4, 0.4, False)
    (0.6, 0.39)
    """
    if accepted:
        lead = (score - threshold) / abs(threshold) if 0 < abs(threshold) < float("inf") else score
        return round(ACCEPTED + (1 - ACCEPTED) * tanh(2 * max(lead, 0)), 5)
    return round(REFUSED * min(max(score / threshold, 0), 1), 5) if threshold > 0 else 0.0
