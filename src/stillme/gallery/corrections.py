"""The steps of confirming and rejecting a face."""

import numpy as np

from stillme.errors import ConflictError, DamageError, NotLiveError
from stillme.gallery.edits import Edits
from stillme.matching.levels import CosineLevels
from stillme.records.matches import LIVENESS_REFUSALS
from stillme.store import Transaction, faces, sightings
from stillme.store.codec import ADVICE
from stillme.store.faces import NewFace
from stillme.store.schema import Standing

MAX_CONFIRMED = 12  # a person; the oldest give way


def find_sighting(tx: Transaction, sighting: int) -> NewFace:
    """From the buffer, or from the face that it became."""
    if face := sightings.as_faces(tx, [sighting], "confirmed").get(sighting):
        return face
    for template in faces.describe(tx, sighting_id=sighting):
        return faces.load(tx, template.id, "confirmed")
    raise sightings.missing(sighting)


def spoof_error(tx: Transaction, sighting: int) -> NotLiveError | None:
    row = sightings.row_of(tx, sighting)
    if row is None or row.refusal not in LIVENESS_REFUSALS:
        return None
    return NotLiveError("the liveness check refused this face", "force it if it is a live one")


def confirm_sighting(
    edits: Edits, sighting: int, person: int, levels: CosineLevels, reason: str
) -> None:
    tx, face = edits.tx, find_sighting(edits.tx, sighting)
    earlier = faces.made_from(tx, sighting)
    for face_id in earlier.ids[
        (earlier.people == person) & (earlier.standings == Standing.REJECTED)
    ]:
        edits.lift_rejection(person, int(face_id), "it was confirmed after all")
    held_already = False
    for template in faces.describe(tx, sighting_id=sighting):
        owner = faces.owner(tx, template.id)
        if owner != person:
            reject_face(edits, template.id, levels, "it was confirmed as somebody else")
        elif template.origin == "learned":
            _, holdings = faces.holdings(tx, [person])
            row = holdings.ids.tolist().index(template.id)
            edits.move(person, holdings, row, Standing.DROPPED, "it is kept as a confirmed face")
        else:
            held_already = True
    edits.settle([sighting], reviewed=True, confirmed_id=person, rejected=None)
    if held_already:
        return
    _, holdings = faces.holdings(tx, [person])
    if not holdings.enrolled.any():
        raise ConflictError("enrol a face for this person before confirming one")
    for row in np.flatnonzero(holdings.confirmed)[: 1 - MAX_CONFIRMED].tolist():
        edits.move(person, holdings, row, Standing.DROPPED, "newer faces were confirmed")
    added = edits.add(person, face, reason)
    edits.choose_again([person], "a face was confirmed", required=[added])


def reject_face(edits: Edits, face: int, levels: CosineLevels, reason: str) -> None:
    person = faces.owner(edits.tx, face)
    _, holdings = faces.holdings(edits.tx, [person])
    if face not in holdings.ids:
        raise DamageError(f"template {face}, or another of that person's, is damaged", ADVICE)
    row = holdings.ids.tolist().index(face)
    if holdings.enrolled[row] and holdings.enrolled.sum() == 1:
        raise ConflictError("that is the person's only enrolled face: enrol another first")
    edits.move(person, holdings, row, Standing.REJECTED, reason)
    _overrule(edits, int(holdings.sighting[row]))
    _withdraw_lessons(edits, person, holdings.vectors[row], levels)
    if holdings.supervised[row]:
        edits.choose_again([person], "a face was rejected")


def reject_sighting(edits: Edits, sighting: int, levels: CosineLevels) -> None:
    tx = edits.tx
    if became := faces.describe(tx, sighting_id=sighting):
        reject_face(edits, became[0].id, levels, "rejected")
    else:
        face, person = find_sighting(tx, sighting), sightings.suspect(tx, sighting)
        earlier = faces.made_from(tx, sighting)
        rejected_for = earlier.people[earlier.standings == Standing.REJECTED]
        if person in rejected_for and sightings.row_of(tx, sighting).rejected:
            return
        edits.add(person, face._replace(origin="learned"), "rejected", Standing.REJECTED)
        _withdraw_lessons(edits, person, face.vector, levels)
        _overrule(edits, sighting)


def _overrule(edits: Edits, sighting: int) -> None:
    edits.settle([sighting], reviewed=True, confirmed_id=None, rejected=True)


def _withdraw_lessons(
    edits: Edits, person: int, rejected: np.ndarray, levels: CosineLevels
) -> None:
    """Drop the learned faces that clearly show whoever the rejected face shows."""
    edits.save()
    _, holdings = faces.holdings(edits.tx, [person])
    own, margin = holdings.vectors[holdings.supervised], levels.table.deviation
    taught = levels.excluded(holdings.vectors, own, rejected[None], own[:0], margin)
    for row in np.flatnonzero(taught & ~holdings.supervised).tolist():
        edits.move(person, holdings, row, Standing.DROPPED, "it resembles a rejected face")
    edits.repair([person], "a face was rejected")
