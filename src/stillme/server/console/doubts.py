"""What speaks against enrolling faces. All of it is shown at once, and only that can be waived."""

from collections.abc import Callable, Sequence
from http import HTTPStatus

from stillme.errors import EnrolmentError, Objection, UnknownPersonError
from stillme.gallery import Gallery
from stillme.jobs.compreface import stand_in
from stillme.records import Enrolment, Face
from stillme.server.console.visit import PageRequest
from stillme.server.failures import Refusal
from stillme.server.marks import digest


def enroll_faces(
    visit: PageRequest, name: str, faces: Sequence[Face], files: Sequence[str]
) -> Enrolment:
    gallery = visit.gallery
    doubles = [
        Objection(number, "somebody else", f"it looks like {member}, who is already enrolled")
        for number, face in enumerate(faces if _is_new(gallery, name) else [], 1)
        if (member := gallery.lookalike(face))
    ]
    if doubles:
        with stand_in(gallery, []) as empty:  # the gallery itself would enrol them unasked
            tried = _attempt(lambda: empty.enroll(name, *faces))
        others = [] if isinstance(tried, Enrolment) else tried
        outcome: Enrolment | list[Objection] = doubles + others
    else:
        outcome = _attempt(lambda: gallery.enroll(name, *faces))
    if isinstance(outcome, Enrolment):
        return outcome
    _require_waived(visit, [f"{files[each.sample - 1]}: {each.reason}" for each in outcome])
    return gallery.enroll(name, *faces, waive={each.kind for each in outcome})


def enroll_sighting(visit: PageRequest, name: str, sighting: int) -> Enrolment:
    outcome = _attempt(lambda: visit.gallery.enroll_sighting(name, sighting))
    if isinstance(outcome, Enrolment):
        return outcome
    _require_waived(visit, [each.reason for each in outcome])
    return visit.gallery.enroll_sighting(name, sighting, waive={each.kind for each in outcome})


def _attempt(enroll: Callable[[], Enrolment]) -> Enrolment | list[Objection]:
    try:
        return enroll()
    except EnrolmentError as error:
        if not error.objections:
            raise
        return [*error.objections]


def _require_waived(visit: PageRequest, reasons: list[str]) -> None:
    """The page that fails offers a waiver of just these reasons."""
    if visit.text("force") != (waiver := digest(*reasons)):
        visit.waiver = waiver
        raise Refusal(HTTPStatus.CONFLICT, "doubtful", "; ".join(reasons))


def _is_new(gallery: Gallery, name: str) -> bool:
    try:
        gallery.person(name)
    except UnknownPersonError:
        return True
    return False
