"""Enrolling, one person at a time or in bulk."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeGuard

from stillme.errors import (
    EnrolmentError,
    InputError,
    LimitError,
    NoFaceError,
    ObjectionKind,
    PhotoError,
    PoorFaceError,
    SeveralFacesError,
    SomebodyElseError,
    StillmeError,
    VectorError,
)
from stillme.gallery.cache import Cache, setup_for_photos
from stillme.gallery.corrections import spoof_error
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits
from stillme.gallery.objections import Objections
from stillme.gallery.roster import replace_details
from stillme.gallery.samples import Sample, checked_id, faces_in, normalised, split_vectors
from stillme.gallery.screening import FORCE, MAX_ENROLLED, Applicant, by_name, lookalike, screen
from stillme.gallery.setup import Setup
from stillme.matching.protocol import NOBODY
from stillme.records import Enrolment, Face
from stillme.records.text import clean_name, dump_details, name_key
from stillme.store import Transaction, audit, faces, people, reviews, sightings
from stillme.store.faces import NewFace

_CHUNK = 1000  # samples a transaction
# Comparing every new face with everybody costs the square of the size of an import.
FULLY_COMPARED = 20_000


class Enrolling:
    _db: Database
    _cache: Cache

    def enroll(
        self,
        name: str,
        *samples: Sample,
        face: int | None = None,
        force: bool = False,
        waive: Collection[ObjectionKind] = (),
        distinct: bool = False,
        details: Mapping[str, Any] | None = None,
    ) -> Enrolment:
        """Add a person, or more faces to one. All or nothing; a face already held adds nothing.

        `face` picks one of several in a photo, from 1 for the largest. `force` enrols a face
        that is poor, or that seems to be somebody else's. `waive` takes only some kinds of
        the `objections` that a refusal lists. With `distinct`, a new person's face that seems to
        be a member's is an objection too; otherwise `resembles` in the answer names the member.
        """
        name, dumped = clean_name(name), None if details is None else dump_details(details)
        samples = tuple(row for sample in samples for row in split_vectors(sample))
        if not samples:
            raise EnrolmentError(f"enrolling {name} needs at least one photo or vector")
        if len(samples) > MAX_ENROLLED:
            raise LimitError(f"{len(samples):,} faces were given; the limit is {MAX_ENROLLED}")
        setup, applicants = setup_for_photos(self._db, self._cache), []
        labels = [_label(sample, n, len(samples)) for n, sample in enumerate(samples, 1)]
        for number, (sample, label) in enumerate(zip(samples, labels, strict=True), 1):
            try:
                chosen = choose_face(faces_in(sample, setup.reader), face, force=True)
                applicants.append(_applicant(name, chosen, setup))
            except InputError as error:
                # An error from reading a file names the file already.
                named = _is_path(sample) and isinstance(error, PhotoError | LimitError)
                raise error.about(number, "" if named else label) from None
        objections = Objections(labels, force, waive)
        for number, applicant in enumerate(applicants, 1):
            if applicant.face.flaw:
                objections.add(number, _poor(applicant.face))
        with self._db.write() as tx:
            for number, applicant in enumerate(applicants if distinct else [], 1):
                if member := self._lookalike_of_newcomer(tx, [applicant]):
                    objections.add(number, _double_of(member))
            return self._enroll_one(tx, setup, applicants, objections, dumped)

    def enroll_sighting(
        self,
        name: str,
        *ids: int,
        force: bool = False,
        waive: Collection[ObjectionKind] = (),
        details: Mapping[str, Any] | None = None,
    ) -> Enrolment:
        """Enrol the faces of sightings, which then count as that person's and not as unknown.

        It also objects to a face that was refused for liveness, and to a new name for a face that
        seems to be a member's.
        """
        name, dumped = clean_name(name), None if details is None else dump_details(details)
        if not 1 <= len(ids) <= MAX_ENROLLED:
            raise EnrolmentError(f"give from 1 to {MAX_ENROLLED} sightings, not {len(ids):,}")
        checked = [checked_id(sighting, "sighting") for sighting in ids]
        objections = Objections([f"sighting {sighting}" for sighting in checked], force, waive)
        with self._db.write() as tx:
            setup, stored = self._cache.setup(tx), sightings.as_faces(tx, checked, "enrolled")
            for number, sighting in enumerate(checked, 1):
                if sighting not in stored:
                    raise sightings.missing(sighting)
                if error := spoof_error(tx, sighting):
                    objections.add(number, error)
            applicants = [_applicant(name, stored[s].as_face(), setup) for s in checked]
            if member := self._lookalike_of_newcomer(tx, applicants):
                objections.add(1, _double_of(member))
            done = self._enroll_one(tx, setup, applicants, objections, dumped)
            ruling = {"confirmed_id": applicants[0].person, "rejected": None, "reviewed": True}
            reviews.change_for_good(tx, checked, reviews.SETTLED | ruling | {"learnable": False})
            return done

    def lookalike(self, *samples: Sample) -> str | None:
        """The member whom these faces of one person seem to show, if any does."""
        reader = setup_for_photos(self._db, self._cache).reader
        found = [face for sample in samples for face in faces_in(sample, reader, 1)]
        with self._db.read() as tx:
            view = self._cache.view(tx)
        return lookalike(view, [normalised(face.vector, view.length)[0] for face in found])

    def _lookalike_of_newcomer(self, tx: Transaction, applicants: list[Applicant]) -> str | None:
        if people.find(tx, [applicants[0].key]):
            return None
        fitting = [a.vector for a in applicants if len(a.vector) == tx.header.length]
        return lookalike(self._cache.view(tx), fitting)

    def _enroll_one(
        self,
        tx: Transaction,
        setup: Setup,
        applicants: list[Applicant],
        objections: Objections,
        details: str | None,
    ) -> Enrolment:
        unchecked = "somebody else" in objections.waived
        resembles = None if unchecked else self._lookalike_of_newcomer(tx, applicants)
        self._screen(tx, setup, applicants, unchecked, compare=True)
        for number, applicant in enumerate(applicants, 1):
            if applicant.error is not None:
                objections.add(number, applicant.error)
        objections.raise_any()
        added, created = sum(a.waiting for a in applicants), applicants[0].person == NOBODY
        self._admit(tx, applicants, bool(objections.waived))
        if details is not None:
            replace_details(tx, applicants[0].person, details)
        ids = tuple(_face_id(applicant) for applicant in applicants)
        return Enrolment(applicants[0].name, ids, added, created, resembles=resembles)

    def enroll_many(
        self,
        entries: Iterable[tuple[str, Sample]],
        *,
        force: bool = False,
        details: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> list[Enrolment]:
        """Enrol pairs of name and sample, with an outcome for each; a refusal stops no other.

        They are committed a thousand at a time, and running them again adds nothing.
        `details`, by name, are added to those of each person who has a sample taken.
        """
        outcomes: list[Enrolment] = []
        remaining = iter(entries.items() if isinstance(entries, Mapping) else entries)
        while chunk := list(islice(remaining, _CHUNK)):
            outcomes += self._enroll_chunk(chunk, force, details or {})
        return outcomes

    def _enroll_chunk(
        self, chunk: list[tuple[str, Sample]], force: bool, details: Mapping[str, Mapping[str, Any]]
    ) -> Iterator[Enrolment]:
        setup = setup_for_photos(self._db, self._cache)
        prepared: list[Applicant | Enrolment] = []
        for name, sample in chunk:
            try:
                chosen = choose_face(faces_in(sample, setup.reader), None, force)
                prepared.append(_applicant(clean_name(name), chosen, setup))
            except InputError as error:
                prepared.append(Enrolment(str(name), error=str(error)))
        applicants = [entry for entry in prepared if isinstance(entry, Applicant)]
        with self._db.write() as tx:
            self._screen(
                tx, setup, applicants, force, compare=tx.header.last_person < FULLY_COMPARED
            )
            added = {id(a) for a in applicants if a.waiting}
            founders = {id(g[0]) for g in by_name(applicants) if g[0].person == NOBODY}
            self._admit(tx, applicants, force)
            given = {
                _original(entry).person: details[name]
                for (name, _), entry in zip(chunk, prepared, strict=True)
                if isinstance(entry, Applicant) and not _original(entry).error and name in details
            }
            audit.add_each(tx, "change person", people.add_details(tx, given))
        for entry in prepared:
            if isinstance(entry, Enrolment):
                yield entry
            elif refusal := _original(entry).error:
                yield Enrolment(entry.name, error=str(refusal))
            else:
                is_new, founder = id(entry) in added, id(entry) in founders
                yield Enrolment(entry.name, (_face_id(entry),), int(is_new), founder)

    def _screen(
        self, tx: Transaction, setup: Setup, applicants: list[Applicant], force: bool, compare: bool
    ) -> None:
        if self._cache.setup(tx) is not setup:
            setup.require_signature(tx.header.signature)
        view = self._cache.view(tx) if compare and not force else None
        levels = self._cache.levels(tx) if view is None else view.levels
        known = people.find(tx, list({applicant.key for applicant in applicants}))
        for applicant in applicants:
            applicant.person, applicant.name = known.get(applicant.key, (NOBODY, applicant.name))
            expected = tx.header.length = tx.header.length or len(applicant.vector)
            if (actual := len(applicant.vector)) != expected:
                applicant.error = VectorError(
                    f"expected a vector of {expected} values, not {actual}"
                )
        screen(tx, applicants, view, levels, force)

    def _admit(self, tx: Transaction, applicants: list[Applicant], force: bool) -> None:
        edits, now, groups = Edits(tx, self._cache.setup(tx)), time.time(), by_name(applicants)
        newcomers = [group for group in groups if group[0].person == NOBODY]
        new_ids = people.add(tx, [group[0].name for group in newcomers])
        for person, group in zip(new_ids, newcomers, strict=True):
            for applicant in group:
                applicant.person = person
        for a in (applicant for group in groups for applicant in group):
            quality, crop = float(a.face.quality), a.face.crop
            new = NewFace("enrolled", a.vector, a.length, quality, now, crop, digest=a.digest)
            a.face_id = edits.add(a.person, new, "enrolled")
        edits.save(new_people=new_ids)
        entries = [(g[0].person, None, {"faces": len(g), "forced": force}) for g in groups]
        audit.add_each(tx, "enrol", entries)
        # Once a person has learned faces, a new photo is probably a new look, to be used at once.
        learners = faces.learners(tx, [g[0].person for g in groups if g[0].person not in new_ids])
        edits.choose_again(
            [g[0].person for g in groups if len(g) > 1 or g[0].person not in new_ids],
            "another face was enrolled",
            required=[_face_id(g[-1]) for g in groups if g[0].person in learners],
        )


def choose_face(found: list[Face], number: int | None, force: bool) -> Face:
    """The face to enrol from a photo's faces, or an error that says what to do."""
    if not found:
        raise NoFaceError("no face was found")
    if number is None and len(found) > 1:
        boxes = (f"{n} at {tuple(face.box or ())}" for n, face in enumerate(found, 1))
        raise SeveralFacesError(
            f"there are {len(found)} faces (left, top, right, bottom): {', '.join(boxes)}",
            "choose one by its number with `face`",
        )
    if number is not None and not 1 <= number <= len(found):
        raise EnrolmentError(f"`face` must be from 1 to {len(found)}, not {number}")
    chosen = found[(number or 1) - 1]
    if chosen.flaw and not force:
        raise _poor(chosen)
    return chosen


def _poor(face: Face) -> PoorFaceError:
    return PoorFaceError(f"the face is unfit to enrol: {face.flaw}")


def _double_of(member: str) -> SomebodyElseError:
    return SomebodyElseError(f"it looks like {member}, who is already enrolled", FORCE)


def _applicant(name: str, face: Face, setup: Setup) -> Applicant:
    return Applicant(name, name_key(name), face, *normalised(face.vector, setup.model.length))


def _is_path(sample: Sample) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(sample, str | os.PathLike)


def _label(sample: Sample, number: int, count: int) -> str:
    if _is_path(sample):
        return os.fspath(sample)
    return f"sample {number}" if count > 1 else ""


def _original(applicant: Applicant) -> Applicant:
    return applicant if applicant.copy_of is None else _original(applicant.copy_of)


def _face_id(applicant: Applicant) -> int:
    if (face_id := _original(applicant).face_id) is None:
        raise StillmeError(f"a face of {applicant.name} was not stored")
    return face_id
