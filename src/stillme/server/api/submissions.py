"""Requests that bring photos or vectors: as the whole body, as form parts, or in JSON.

They are read here, not by FastAPI, which would spool photos to disk. A sample is always bytes or
an array, never a string, which the gallery would open as a path.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from fastapi import Request
from numpy.typing import NDArray
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from stillme.errors import InputError, LimitError, PhotoError
from stillme.records import Visit
from stillme.server.api.shapes import Vector
from stillme.server.service import service_of
from stillme.server.uploads import MAX_FILES, MAX_UPLOAD, allow_body, media_type, read_form

Sent = bytes | NDArray[np.float64]


class JsonSamples(BaseModel):
    model_config = ConfigDict(extra="allow")  # the options

    photo: Base64Bytes | None = None
    vector: Vector | None = None
    photos: list[Base64Bytes] = Field([], max_length=MAX_FILES)
    vectors: list[Vector] = Field([], max_length=MAX_FILES)

    def samples(self) -> list[Sent]:
        photos = [photo for photo in (self.photo, *self.photos) if photo is not None]
        return [*photos, *(np.array(v) for v in (self.vector, *self.vectors) if v is not None)]


@dataclass(frozen=True)
class Submission[Options: BaseModel]:
    options: Options
    samples: list[Sent]
    filenames: list[str]  # of the samples, if they came in a form

    @property
    def sample(self) -> Sent:
        if len(self.samples) != 1:
            raise InputError(f"expected one photo or vector, not {len(self.samples)}")
        return self.samples[0]

    @property
    def sample_or_visit(self) -> Sent | Visit:
        return Visit(self.samples) if len(self.samples) > 1 else self.sample

    @contextmanager
    def naming_files(self) -> Iterator[None]:
        """The gallery's errors know a photo only by its number."""
        try:
            yield
        except InputError as error:
            if error.sample and self.filenames:
                raise error.among(self.filenames) from None
            if isinstance(error, PhotoError | LimitError) and len(self.filenames) == 1:
                raise error.about(1, self.filenames[0]) from None
            raise


async def read_submission[Options: BaseModel](
    request: Request, options: type[Options]
) -> Submission[Options]:
    """Options may be in the query, or beside the samples in the form or the JSON."""
    service_of(request).pool.require_room()
    samples: list[Sent]
    beside: dict[str, Any] = {}
    filenames = []
    if media_type(request) == "multipart/form-data":
        form = await read_form(request)
        samples, beside = [file.content for file in form.files], form.fields
        filenames = [file.filename or file.part for file in form.files]
    elif media_type(request) == "application/json":
        body = JsonSamples.model_validate_json(await request.body())
        samples, beside = body.samples(), body.model_extra or {}
    else:
        allow_body(request, MAX_UPLOAD)
        samples = [await request.body()]
    return Submission(
        options.model_validate({**request.query_params, **beside}), samples, filenames
    )


def query_parameters(options: type[BaseModel]) -> list[dict[str, Any]]:
    schema = options.model_json_schema()
    required = schema.get("required", ())
    return [
        {"name": name, "in": "query", "required": name in required, "schema": each}
        for name, each in schema["properties"].items()
    ]


def described(
    options: type[BaseModel], *more: dict[str, Any], most: int = MAX_FILES
) -> dict[str, Any]:
    """The OpenAPI of a route that calls `read_submission`, and takes `most` samples."""
    file = {"type": "string", "format": "binary"}
    files = {"type": "array", "items": file, "maxItems": most}
    in_json = JsonSamples.model_json_schema()
    for name in ("photos", "vectors"):
        in_json["properties"][name]["maxItems"] = most
    bodies = {
        "application/octet-stream": file,
        "multipart/form-data": {"type": "object", "properties": {"photo": file, "photos": files}},
        "application/json": in_json,
    }
    content = {kind: {"schema": body} for kind, body in bodies.items()}
    return {
        "parameters": [*query_parameters(options), *more],
        "requestBody": {"required": True, "content": content},
    }
