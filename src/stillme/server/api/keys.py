"""Making, changing and revoking keys."""

from datetime import datetime
from typing import Any

from fastapi import Request
from pydantic import Field

from stillme.records.keys import FAILURES_PER_HOUR, Scope
from stillme.server.api.parameters import Name
from stillme.server.api.shapes import Answer, Asked
from stillme.server.guard import guarded
from stillme.server.service import service_of

router = guarded("admin", prefix="/v1", tags=["keys"])


class NewKey(Asked):
    name: str = Field(description="For a device, also the source of its sightings.")
    scope: Scope
    may_vouch: bool = False
    failures_per_hour: int = FAILURES_PER_HOUR


class KeyChanges(Asked):
    may_vouch: bool | None = None
    failures_per_hour: int | None = Field(None, description="Giving it forgives past failures.")


class Key(Answer):
    name: str
    scope: Scope
    may_vouch: bool
    failures_per_hour: int
    created_at: datetime
    last_used_at: datetime | None
    share_of_rate: float = Field(description="Under 1 while failures tighten its rate.")


class KeyWithSecret(Key):
    secret: str = Field(description="Shown this once.")


@router.get("/keys", response_model=list[Key])
def list_keys(request: Request) -> Any:
    return service_of(request).keyring.keys()


@router.post("/keys", status_code=201, response_model=KeyWithSecret)
def create_key(request: Request, body: NewKey) -> Any:
    key, secret = service_of(request).keyring.create(**body.model_dump())
    return Key.model_validate(key).model_dump() | {"secret": secret}


@router.patch("/keys/{name}", response_model=Key)
def change_key(request: Request, name: Name, body: KeyChanges) -> Any:
    return service_of(request).keyring.change(name, **body.model_dump())


@router.delete("/keys/{name}", status_code=204)
def revoke_key(request: Request, name: Name) -> None:
    service_of(request).keyring.revoke(name)
