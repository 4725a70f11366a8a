"""Checking faces before they are enrolled or confirmed under a name."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stillme.errors import InputError, LimitError, SomebodyElseError
from stillme.gallery.edits import each_person
from stillme.gallery.index import GalleryView
from stillme.matching import screening
from stillme.matching.levels import SAME_VECTOR, CosineLevels, earlier_copies
from stillme.matching.protocol import NOBODY, Holdings
from stillme.records import Face, Floats
from stillme.store import Transaction, faces, people

MAX_ENROLLED = 500  # faces a person
FORCE = "force it if that is intended"


@dataclass
class Applicant:
    """A sample to enrol. Screening sets `error` if it is refused, and the others if it repeats."""

    name: str
    key: str
    face: Face
    vector: Floats
    length: float
    person: int = NOBODY  # an id, once the name is known to the gallery
    error: InputError | None = None
    face_id: int | None = None
    copy_of: Applicant | None = None

    @cached_property
    def digest(self) -> str:
        """Of the crop where there is one, as that stays the same under another model."""
        return hashlib.sha256(self.face.crop or self.vector.tobytes()).hexdigest()[:32]

    @property
    def waiting(self) -> bool:
        return self.error is None and self.face_id is None and self.copy_of is None


def by_name(applicants: list[Applicant]) -> list[list[Applicant]]:
    groups = defaultdict(list)
    for applicant in applicants:
        if applicant.waiting:
            groups[applicant.key].append(applicant)
    return list(groups.values())


def screen(
    tx: Transaction,
    applicants: list[Applicant],
    view: GalleryView | None,
    levels: CosineLevels,
    force: bool,
) -> None:
    """Without a `view`, only exact copies are looked for among other people's faces."""
    holdings = dict(each_person(tx, {a.person for a in applicants} - {NOBODY}))
    for group in by_name(applicants):
        _find_repeats(group, holdings.get(group[0].person))
    _find_exact_copies(tx, applicants, force)
    if not force:
        if view is not None:
            _refuse_other_peoples(tx, applicants, view, holdings)
        _refuse_shared_photos(applicants, levels)
    for group in by_name(applicants):
        theirs = holdings.get(group[0].person)
        if not force:
            _refuse_strays(group, theirs, levels)
        room = MAX_ENROLLED - (0 if theirs is None else int(theirs.enrolled.sum()))
        for applicant in [a for a in group if a.waiting][max(room, 0) :]:
            applicant.error = LimitError(
                f"{applicant.name} would pass the limit of {MAX_ENROLLED} enrolled faces"
            )


def refuse_somebody_else(tx: Transaction, view: GalleryView, face: Floats, person: int) -> None:
    """Lenient, as `confirm` is for faces that did not match."""
    if (row := view.row(person)) == NOBODY or not view.levels.measured:
        return
    theirs, levels, name = faces.holdings(tx, [person])[1].vectors, view.levels, view.names[row]
    if (other := screening.clear_rival(face, theirs, row, view.profiles, levels)) != NOBODY:
        raise _more_like(view.names[other], name)
    if screening.is_unlike(face, theirs, levels):
        raise SomebodyElseError(f"this face is no more like {name} than a stranger's is", FORCE)


def lookalike(view: GalleryView, vectors: list[Floats]) -> str | None:
    """The member who is surely the person that these faces show together."""
    if not vectors or not view.names or not view.levels.measured:
        return None
    row = screening.lookalike(np.stack(vectors), view.profiles, view.levels)
    return None if row == NOBODY else view.names[row]


def _vectors(applicants: list[Applicant]) -> Floats:
    return np.stack([applicant.vector for applicant in applicants])


def _find_repeats(group: list[Applicant], theirs: Holdings | None) -> None:
    if theirs is not None:
        held = screening.enrolled_copies(_vectors(group), theirs)
        for row in np.flatnonzero(held != NOBODY):
            group[row].face_id = int(held[row])
    if len(group) > 1:
        for applicant, first in zip(
            group, earlier_copies(_vectors(group), SAME_VECTOR), strict=True
        ):
            if first != NOBODY and applicant.waiting:
                applicant.copy_of = group[first]


def _taken(applicant: Applicant, owner: str) -> SomebodyElseError:
    return SomebodyElseError(
        f"this face is already enrolled as {owner}, so not as {applicant.name}", FORCE
    )


def _more_like(other: str, name: str) -> SomebodyElseError:
    return SomebodyElseError(f"this face is more like {other} than like {name}", FORCE)


def _find_exact_copies(tx: Transaction, applicants: list[Applicant], force: bool) -> None:
    copies = faces.by_digest(tx, [a.digest for a in applicants if a.waiting])
    for applicant in applicants:
        if applicant.waiting and (holders := copies.get(applicant.digest)):
            applicant.face_id = holders.get(applicant.person)
            if applicant.face_id is None and not force:
                owner = min(holders)
                applicant.error = _taken(applicant, people.names(tx, [owner])[owner])


def _refuse_other_peoples(
    tx: Transaction, applicants: list[Applicant], view: GalleryView, holdings: dict[int, Holdings]
) -> None:
    waiting, levels = [a for a in applicants if a.waiting], view.levels
    if not waiting or not view.names:
        return
    own_rows = view.table.rows(np.array([applicant.person for applicant in waiting]))
    others = screening.sure_rivals(_vectors(waiting), own_rows, view.profiles, levels)
    suspects = np.flatnonzero(others != NOBODY)
    rivals = dict(each_person(tx, set(view.ids[others[suspects]].tolist())))
    for row in suspects:
        applicant, rival = waiting[row], rivals[int(view.ids[others[row]])]
        face, vouched = applicant.vector, rival.vectors[rival.supervised]
        owner, own = view.names[others[row]], holdings.get(applicant.person)
        if screening.is_same_photo(face, vouched, levels):
            applicant.error = _taken(applicant, owner)
        elif own is not None and screening.is_more_like(face, vouched, own.vectors, levels):
            applicant.error = _more_like(owner, applicant.name)


def _refuse_shared_photos(applicants: list[Applicant], levels: CosineLevels) -> None:
    if len(waiting := [a for a in applicants if a.waiting]) > 1:
        firsts = earlier_copies(_vectors(waiting), levels.same_photo)
        for row in np.flatnonzero(firsts != NOBODY):
            if (first := waiting[firsts[row]]).key != waiting[row].key:
                waiting[row].error = _taken(waiting[row], first.name)


def _refuse_strays(group: list[Applicant], theirs: Holdings | None, levels: CosineLevels) -> None:
    if theirs is None and (len(group) == 1 or not levels.measured):
        return
    new = _vectors(group)
    for row in np.flatnonzero(levels.strays(new[:0] if theirs is None else theirs.vectors, new)):
        group[row].error = SomebodyElseError(
            f"this face does not look like {group[row].name}'s other faces",
            f"give another person a name of their own, or {FORCE}",
        )
