"""Double Take's two ways of correcting its training photos.

To remove one, it deletes the subject and uploads the others again. So a subject whose images are
deleted is at first only withdrawn: refused and unlisted, and erased unless an upload follows.
To move one, it uploads it under the other name.
"""

import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from stillme.errors import SomebodyElseError, UnknownPersonError
from stillme.gallery import Gallery
from stillme.gallery.enrolment import choose_face
from stillme.jobs.compreface import stand_in
from stillme.matching.levels import SAME_VECTOR
from stillme.matching.vectors import unit
from stillme.records import Enrolment, Face, Person, Template
from stillme.server.likeness import levels_of, likeness

GRACE = timedelta(minutes=2)
_one_at_a_time = threading.Lock()  # or two uploads would each remove the other's face


def find_subject(gallery: Gallery, name: str) -> Person:
    if (person := gallery.person(name)).erase_at:
        raise UnknownPersonError(f"nobody is enrolled as {name}")
    return person


def is_withdrawn(gallery: Gallery, name: str) -> bool:
    try:
        return gallery.person(name).erase_at is not None
    except UnknownPersonError:
        return False


def withdraw(gallery: Gallery, name: str) -> int:
    """How many images they had."""
    person = find_subject(gallery, name)
    gallery.set_person(person.name, erase_at=datetime.now(UTC) + GRACE)
    return person.enrolled


def free_name(gallery: Gallery, name: str) -> None:
    if is_withdrawn(gallery, name):
        gallery.forget(name)


def add_image(gallery: Gallery, name: str, faces: list[Face], force: bool) -> Enrolment:
    face = choose_face(faces, None, force)
    with _one_at_a_time:
        if not is_withdrawn(gallery, name):
            return _enroll_or_move(gallery, name, face, force)
        if not _could_be(gallery, name, face):  # the name has passed to somebody else
            gallery.forget(name)
            return _enroll_or_move(gallery, name, face, force)
        enrolment = _enroll_or_move(gallery, name, face, force)
        others = [old for old in gallery.enrolled_faces(name) if old.id not in enrolment.faces]
        loose = levels_of(gallery).loose
        _remove(gallery, name, others, [o for o in others if o.vector @ unit(face.vector) < loose])
        gallery.set_person(name, erase_at=None)
        return enrolment


def _enroll_or_move(gallery: Gallery, name: str, face: Face, force: bool) -> Enrolment:
    try:
        return gallery.enroll(name, face, force=force)
    except SomebodyElseError:
        vector = unit(face.vector)
        copies = [held for held in gallery.enrolled_faces() if held.vector @ vector > SAME_VECTOR]
        if not copies or not _could_be(gallery, name, face):
            raise
    enrolment = gallery.enroll(name, face, force=True)
    for copy in copies:
        _remove(gallery, copy.person, [copy], [copy])
    return enrolment


def _could_be(gallery: Gallery, name: str, face: Face) -> bool:
    """By their own faces alone."""
    theirs: list[Template] = []
    with suppress(UnknownPersonError):
        theirs = gallery.enrolled_faces(name) + _learned(gallery, name)
    with stand_in(gallery, theirs) as alone, suppress(SomebodyElseError):
        return bool(alone.enroll(name, Face(face.vector)).faces)
    return False


def _remove(gallery: Gallery, name: str, images: list[Template], wrong: list[Template]) -> None:
    """With the `wrong` images go the learned faces that are most like them."""
    wrong_ids = {image.id for image in wrong}
    right = [image for image in gallery.enrolled_faces(name) if image.id not in wrong_ids]
    misled = [
        face
        for face in _learned(gallery, name)
        if likeness(face.vector, wrong) > likeness(face.vector, right)
    ]
    if images:
        gallery.remove_faces([face.id for face in images + misled])


def _learned(gallery: Gallery, name: str) -> list[Template]:
    return [face for face in gallery.templates(name) + gallery.reserve_faces(name) if face.learned]
