"""What a device key gets: enough to open a door, and nothing with which to explore the gallery."""

import base64
import time
from contextlib import suppress
from math import ceil, inf
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from stillme.errors import ConflictError, NotFoundError, UnknownPersonError
from stillme.gallery import Sample
from stillme.records import Face, Match, Visit
from stillme.records.keys import Key
from stillme.server.api.shapes import DeviceMatch
from stillme.server.failure_budget import Attempt
from stillme.server.failures import Refusal
from stillme.server.guard import bad_key, forbidden
from stillme.server.likeness import levels_of
from stillme.server.marks import digest
from stillme.server.service import Service

MAX_FACES = 5  # each is a guess, so a collage must not buy hundreds at once
VOUCH_WITHIN = 120  # seconds
_RETRIED_WITHIN = 3600


def require_turn(key: Key) -> None:
    if wait := key.wait:
        message = f"too many failures: try again in {ceil(wait)} s"
        raise Refusal(429, "throttled", message, retry_after=wait)


def decide(
    service: Service, key: Key, name: str | None, sent: Sample, request_id: str | None
) -> list[Match]:
    """Verify, or with no name identify. An unknown name is a refusal like any other."""
    if (current := service.keyring.refreshed(key)) is None:
        raise bad_key()
    require_turn(current)  # again, as the requests queued before this one may have failed
    gallery, share = service.gallery, current.share_of_rate
    faces = gallery.faces(sent, limit=MAX_FACES if name is None else 1, source=key.name)
    if not faces:  # and no event, as such pictures cost nothing and could fill the feed
        return [] if name is None else [Match(None, -1, inf, reason="no face was found")]
    sample = Visit(faces) if isinstance(sent, Visit) else faces
    options: dict[str, Any] = {"source": key.name, "from_camera": True, "request_id": request_id}
    if share < 1:
        options["false_accept_rate"] = share * gallery.source_rate(key.name)
    if name is None:
        matches = gallery.identify(sample, **options)
    else:
        try:
            matches = [gallery.verify(name, sample, **options)]
        except UnknownPersonError:
            gallery.identify(sample, learn=False, **options)  # to fail as a known name would
            matches = [Match(None, -1, inf)]
    if (current.debt or not all(matches)) and _is_first_try(service, request_id):
        if isinstance(sample, Visit):
            cost = 0.0 if all(matches) else share
        else:
            cost = _cost(service, key, name, share, list(zip(matches, faces, strict=True)))
        service.keyring.count_failures(key, cost)
    # A refused visit shows its first face, as which is the best depends on who is enrolled.
    return [
        match or Match(None, -1, inf, face.box, match.sighting, "not accepted")
        for match, face in zip(matches, faces, strict=False)
    ]


def _cost(
    service: Service, key: Key, name: str | None, share: float, decided: list[tuple[Match, Face]]
) -> float:
    """Of the faces in one photo, which may be a further frame of a visit."""
    levels, visits, cost = levels_of(service.gallery), service.open_visits, 0.0
    table = levels.table if levels.measured else None
    for match, face in decided:
        attempt = Attempt(key.digest, name, face.vector)
        cost += -visits.accepted(attempt, table) if match else visits.refused(attempt, share, table)
    return cost


def _is_first_try(service: Service, request_id: str | None) -> bool:
    return request_id is None or service.gallery.mark_new({digest(request_id): _RETRIED_WITHIN})


def told(key: Key, match: Match) -> DeviceMatch:
    """A receipt stands in for the sighting's id, whose absence would give an unknown name away."""
    sighting = (match.sighting or 0).to_bytes(8)
    return DeviceMatch(
        accepted=bool(match),
        person=match.person,
        score=round(match.score, 1) if match else None,
        box=match.box,
        reason=match.reason,
        receipt=_seal(key).encrypt(sighting).decode() if key.may_vouch else None,
    )


def vouch(service: Service, key: Key, receipt: str, name: str) -> None:
    """Whether the name exists is not told."""
    if not key.may_vouch:
        raise forbidden("this key was not allowed to vouch")
    try:
        sighting = int.from_bytes(_seal(key).decrypt(receipt, ttl=VOUCH_WITHIN))
    except InvalidToken, ValueError:
        raise forbidden(f"the receipt is not this key's, or is over {VOUCH_WITHIN} s old") from None
    with suppress(NotFoundError, ConflictError):
        # A retried request gets a new receipt for its old sighting.
        if time.time() - service.gallery.sighting(sighting).at.timestamp() <= VOUCH_WITHIN:
            service.gallery.vouch(sighting, name)


def _seal(key: Key) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(key.salt)))
