"""Verifying and identifying."""

from typing import Any

from fastapi import Request
from pydantic import AwareDatetime, Field

from stillme.errors import InputError
from stillme.records import Match, Visit
from stillme.records.keys import Key
from stillme.records.visits import MAX_FRAMES
from stillme.server.api import devices, shapes
from stillme.server.api.shapes import Asked
from stillme.server.api.submissions import Sent, Submission, described, read_submission
from stillme.server.guard import forbidden, guarded, key_of
from stillme.server.marks import digest
from stillme.server.service import Service, service_of

deciding = guarded("admin", "enrol", "device", prefix="/v1", tags=["recognition"])
vouching = guarded("device", prefix="/v1", tags=["recognition"])
measuring = guarded("admin", prefix="/v1", tags=["recognition"])

_RETRY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "The same request sent again with this gets the first answer, and counts once.",
    "schema": {"type": "string"},
}


class Identifying(Asked):
    at: AwareDatetime | None = None
    source: str | None = None
    learn: bool = Field(True, description="False stores nothing.")
    false_accept_rate: float | None = Field(None, description="Stricter than the gallery's.")


class Verifying(Identifying):
    name: str


class Finding(Asked):
    limit: int | None = Field(None, ge=1, le=1000)


class Scoring(Asked):
    source: str | None = None


class Vouch(Asked):
    receipt: str
    name: str


@deciding.post("/verify", openapi_extra=described(Verifying, _RETRY, most=MAX_FRAMES))
async def verify(request: Request) -> shapes.Match | shapes.DeviceMatch:
    """Is the largest face the named person's? Several photos or vectors are one visit."""
    return (await _answer(request, Verifying))[0]


@deciding.post("/identify", openapi_extra=described(Identifying, _RETRY, most=MAX_FRAMES))
async def identify(request: Request) -> shapes.Matches:
    """A match for each face, largest first. Several photos or vectors are one visit: one match."""
    return shapes.Matches.model_validate({"matches": await _answer(request, Identifying)})


@vouching.post("/vouch", status_code=204)
def vouch(request: Request, body: Vouch) -> None:
    """After a PIN or a badge, say whom this device's recent sighting showed."""
    devices.vouch(service_of(request), key_of(request), body.receipt, body.name)


@measuring.post("/faces", openapi_extra=described(Finding, most=1))
async def find_faces(request: Request) -> list[shapes.Face]:
    """The faces in a photo, largest first, with their vectors. Stores nothing."""
    service, sent = service_of(request), await read_submission(request, Finding)
    if not isinstance(sent.sample, bytes):
        raise InputError("faces are found in photos, not in vectors")
    faces = await service.pool.run(service.gallery.faces, sent.sample, limit=sent.options.limit)
    return [shapes.Face.model_validate(face) for face in faces]


@measuring.post("/scores", openapi_extra=described(Scoring))
async def scores(request: Request) -> shapes.Scores:
    """The scores that decisions use, against everybody. Stores nothing."""
    service, sent = service_of(request), await read_submission(request, Scoring)

    def score() -> shapes.Scores:
        while True:  # until no enrolment or erasure comes between the names and the scores
            names = service.gallery.names
            table = service.gallery.scores(sent.samples, source=sent.options.source)
            if names == service.gallery.names:
                return shapes.Scores(names=names, scores=table.tolist())

    return await service.pool.run(score)


async def _answer(
    request: Request, options: type[Identifying]
) -> list[shapes.Match | shapes.DeviceMatch]:
    service, key = service_of(request), key_of(request)
    devices.require_turn(key)
    sent = await read_submission(request, options)
    sample = sent.sample_or_visit  # too many frames are refused without waiting for a worker
    retry = request.headers.get("idempotency-key")
    with sent.naming_files():
        matches = await service.pool.run(_decide, service, key, sent, sample, retry)
    service.metrics.count_decisions("verify" if options is Verifying else "identify", matches)
    if key.scope == "device":
        return [devices.told(key, match) for match in matches]
    return [shapes.Match.model_validate(vars(m) | {"accepted": bool(m)}) for m in matches]


def _decide(
    service: Service, key: Key, sent: Submission[Any], sample: Sent | Visit, retry: str | None
) -> list[Match]:
    options, frames = sent.options.model_dump(exclude_defaults=True), map(bytes, sent.samples)
    # Bound to the key and the content, so that an old answer is never had for another face.
    request_id = digest(key.digest, retry, repr(options), *frames) if retry else None
    name = options.pop("name", None)
    if key.scope == "device":
        if options:
            raise forbidden(f"a device key cannot set {', '.join(options)}")
        if not all(isinstance(frame, bytes) for frame in sent.samples):
            raise forbidden("a device key sends photos, not vectors")
        return devices.decide(service, key, name, sample, request_id)
    if name is None:
        return service.gallery.identify(sample, request_id=request_id, **options)
    return [service.gallery.verify(name, sample, request_id=request_id, **options)]
