"""The checks that stand between a face and a name."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stillme.errors import InputError, LimitError, SomebodyElseError
from stillme.gallery.edits import each_person
from stillme.gallery.index import GalleryView
from stillme.matching.levels import (
    SAME_VECTOR,
    CosineLevels,
    closest_people,
    earlier_copies,
    nearest_cosine,
)
from stillme.matching.protocol import NOBODY, Holdings
from stillme.matching.vectors import unit
from stillme.records import Face, Floats
from stillme.store import Transaction, faces, people

MAX_ENROLLED = 500  # faces a person
_FALSE_LOOKALIKES = 0.02  # the chance that a stranger is said to look like any member
FORCE = "force it if that is intended"


@dataclass
class Applicant:
    """One sample on its way in. Screening sets `error`, `face_id` or `copy_of`, or lets it be."""

    name: str
    key: str
    face: Face
    vector: Floats
    length: float
    person: int = NOBODY  # an id, once the name is known to the gallery
    error: InputError | None = None
    face_id: int | None = None
    copy_of: "Applicant | None" = None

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
    """For `confirm`, whose faces did not match: only another member's, or one wholly unlike."""
    if (row := view.row(person)) == NOBODY or not view.levels.measured:
        return
    theirs, levels, name = faces.holdings(tx, [person])[1].vectors, view.levels, view.names[row]
    own = max(nearest_cosine(face[None], theirs)[0], levels.to_mean(face[None], theirs)[0])
    (other,), (cosine,) = closest_people(face[None], view.profiles, np.array([row]))
    if cosine > max(levels.sure, own + levels.table.deviation):
        raise SomebodyElseError(
            f"this face is more like {view.names[other]} than like {name}; {FORCE}"
        )
    if levels.to_mean(face[None], theirs)[0] < levels.table.score_at(0.05) and own < levels.close:
        raise SomebodyElseError(f"this face is no more like {name} than a stranger's is; {FORCE}")


def lookalike(view: GalleryView, vectors: list[Floats]) -> str | None:
    """The member who is surely the person that these faces show together."""
    if not vectors or not view.names or not view.levels.measured:
        return None
    mean = unit(np.stack(vectors).mean(0))[None]
    (member,), (cosine,) = closest_people(mean, view.profiles, np.array([NOBODY]))
    least = max(view.levels.sure, view.levels.table.score_at(_FALSE_LOOKALIKES / len(view.names)))
    return view.names[member] if cosine > least else None


def _vectors(applicants: list[Applicant]) -> Floats:
    return np.stack([applicant.vector for applicant in applicants])


def _find_repeats(group: list[Applicant], theirs: Holdings | None) -> None:
    if theirs is not None:
        cosines = np.where(theirs.enrolled, _vectors(group) @ theirs.vectors.T, -1)
        for row in np.flatnonzero(cosines.max(1) >= SAME_VECTOR):
            group[row].face_id = int(theirs.ids[cosines[row].argmax()])
    if len(group) > 1:
        for applicant, first in zip(
            group, earlier_copies(_vectors(group), SAME_VECTOR), strict=True
        ):
            if first != NOBODY and applicant.waiting:
                applicant.copy_of = group[first]


def _taken(applicant: Applicant, owner: str) -> SomebodyElseError:
    return SomebodyElseError(
        f"this face is already enrolled as {owner}, so not as {applicant.name}; {FORCE}"
    )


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
    others, cosines = closest_people(_vectors(waiting), view.profiles, own_rows)
    suspects = np.flatnonzero(cosines > levels.sure)
    rivals = dict(each_person(tx, set(view.ids[others[suspects]].tolist())))
    for row in suspects:
        applicant, rival = waiting[row], rivals[int(view.ids[others[row]])]
        probe, owner = applicant.vector[None], view.names[others[row]]
        to_rival = nearest_cosine(probe, rival.vectors[rival.supervised])[0]
        if to_rival > levels.same_photo:
            applicant.error = _taken(applicant, owner)
        elif levels.measured and (own := holdings.get(applicant.person)) is not None:
            margin = to_rival - nearest_cosine(probe, own.vectors)[0]
            if margin > levels.table.deviation:
                applicant.error = SomebodyElseError(
                    f"this face is more like {owner} than like {applicant.name}; {FORCE}"
                )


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
            f"this face does not look like {group[row].name}'s other faces; "
            f"give another person a name of their own, or {FORCE}"
        )
