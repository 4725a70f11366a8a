"""Objections to an enrolment. All are shown at once, and only those shown can be waived."""

from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus

from stillme.errors import EnrolmentError
from stillme.records import Enrolment, Face
from stillme.server.console.request import PageRequest
from stillme.server.failures import Refusal
from stillme.server.marks import digest


def enroll_faces(
    request: PageRequest, name: str, faces: Sequence[Face], files: Sequence[str]
) -> Enrolment:
    return _enroll(request, partial(request.gallery.enroll, name, *faces, distinct=True), files)


def enroll_sighting(request: PageRequest, name: str, sighting: int) -> Enrolment:
    return _enroll(request, partial(request.gallery.enroll_sighting, name, sighting), [""])


def _enroll(
    request: PageRequest, enroll: Callable[..., Enrolment], labels: Sequence[str]
) -> Enrolment:
    try:
        return enroll()
    except EnrolmentError as error:
        if not (objections := error.objections):
            raise error.among(labels) from None
        reasons = [f"{labels[o.sample - 1]}: {o.reason}".removeprefix(": ") for o in objections]
    if request.text("force") != (waiver := digest(*reasons)):
        request.waiver = waiver  # the page that shows these reasons offers to waive just them
        raise Refusal(HTTPStatus.CONFLICT, "doubtful", "; ".join(reasons))
    return enroll(waive={objection.kind for objection in objections})
