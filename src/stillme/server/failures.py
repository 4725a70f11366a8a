"""What each error means over HTTP."""

import logging
from dataclasses import dataclass, field
from http import HTTPStatus
from math import ceil

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from stillme import errors
from stillme.notify.messages import DeliveryError

log = logging.getLogger("stillme.server")

_MEANINGS: dict[type, tuple[int, str]] = {
    errors.NoFaceError: (422, "no_face"),
    errors.SeveralFacesError: (422, "several_faces"),
    errors.PoorFaceError: (422, "poor_face"),
    errors.NotLiveError: (422, "not_live"),
    errors.SomebodyElseError: (409, "somebody_else"),
    errors.PhotoError: (422, "bad_photo"),
    errors.VectorError: (422, "bad_vector"),
    errors.LimitError: (413, "over_limit"),
    errors.InputError: (422, "invalid"),
    errors.SettingsError: (422, "bad_setting"),
    errors.PolicyError: (422, "bad_policy"),
    errors.UnknownPersonError: (404, "unknown_person"),
    errors.NotFoundError: (404, "not_found"),
    errors.SourceOffError: (409, "source_off"),
    errors.ConflictError: (409, "conflict"),
    errors.ModelError: (409, "model"),
    DeliveryError: (424, "undelivered"),
}


class Refusal(HTTPException):
    """Raised by the server itself. FastAPI lets only this kind out of reading a body."""

    def __init__(self, status: int, code: str, message: str, retry_after: float = 0) -> None:
        headers = {"Retry-After": str(ceil(retry_after))} if retry_after else {}
        if status == HTTPStatus.UNAUTHORIZED:
            headers["WWW-Authenticate"] = "Bearer"
        super().__init__(status, message, headers)
        self.code = code


@dataclass(frozen=True)
class Failure:
    status: int
    code: str
    message: str
    headers: dict[str, str] = field(default_factory=dict)
    objections: tuple[errors.Objection, ...] = ()

    def response(self) -> JSONResponse:
        error: dict[str, object] = {"code": self.code, "message": self.message}
        if self.objections:
            error["objections"] = [objection._asdict() for objection in self.objections]
        return JSONResponse({"error": error}, self.status, self.headers)


def overloaded() -> Refusal:
    return Refusal(503, "overloaded", "the server is busy: try again shortly", retry_after=1)


def failure_of(error: Exception, *, advice: bool = True) -> Failure:
    """What to tell the client. What only the operator should know goes to the log.

    The console leaves out the library's `advice`, as its pages have buttons instead.
    """
    if isinstance(error, HTTPException):
        usual = HTTPStatus(error.status_code).name.lower()
        code = error.code if isinstance(error, Refusal) else usual
        return Failure(error.status_code, code, _text(error.detail), dict(error.headers or {}))
    if isinstance(error, RequestValidationError | ValidationError):
        # Without the values, which may be a photo or a vector.
        faults = (
            f"{'.'.join(map(str, e['loc'])) or 'body'}: {e['msg']}" for e in error.errors()[:5]
        )
        return Failure(422, "invalid", _text("; ".join(faults)))
    if isinstance(error, ClientDisconnect):
        return Failure(400, "bad_request", "the request was cut short")
    if isinstance(error, errors.StorageError):
        log.error("%s", error)
        message = "the database cannot be used just now; the server's log says why"
        return Failure(503, "storage", message, {"Retry-After": "1"})
    for kind in type(error).__mro__:
        if kind in _MEANINGS and isinstance(error, errors.StillmeError):
            objections = error.objections if isinstance(error, errors.EnrolmentError) else ()
            return Failure(
                *_MEANINGS[kind], _text(error if advice else error.problem), {}, objections
            )
    log.error("a request failed", exc_info=error)
    return Failure(500, "internal", "the server failed; its log says why")


def _text(message: object) -> str:
    return str(message).encode(errors="replace").decode()  # it may quote broken Unicode
