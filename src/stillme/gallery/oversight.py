"""An operator's corrections: confirming, rejecting, resetting and undoing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from stillme.errors import ConflictError, InputError, NotFoundError
from stillme.gallery import corrections
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits
from stillme.gallery.samples import checked_counts, checked_id
from stillme.gallery.screening import refuse_somebody_else
from stillme.policies.vouching import DAYS_NEEDED
from stillme.records import Template, Update
from stillme.records.matches import LIVENESS_REFUSALS
from stillme.store import audit, faces, history, people, reviews, sightings, states
from stillme.store.faces import Step
from stillme.store.schema import Standing

_VOUCHED_USEFULNESS = 10.0  # above any policy's value, as somebody is waiting to be let in


class Oversight:
    _db: Database
    _cache: Cache

    def confirm(self, sighting: int, name: str, *, force: bool = False) -> Update:
        """Say that a sighting shows this person. It becomes a template at once.

        Unless forced, it refuses a face that is clearly somebody else's, or was not live.
        """
        with self._db.write() as tx:
            edits, person = Edits(tx, self._cache.setup(tx)), people.require(tx, name)[0]
            sighting = checked_id(sighting, "sighting")
            if not force:
                if error := corrections.spoof_error(tx, sighting):
                    raise error
                face = corrections.find_sighting(tx, sighting).vector
                refuse_somebody_else(tx, self._cache.view(tx), face, person)
            corrections.confirm_sighting(
                edits, sighting, person, self._cache.levels(tx), "confirmed"
            )
            if not edits.changed:
                return _no_change("confirm")
            audit.add(tx, "confirm", person, after={"sighting": sighting, "forced": force})
            return edits.record("confirm")

    def vouch(self, sighting: int, name: str) -> None:
        """A device's weaker `confirm`: it counts after review, or with support on other days."""
        with self._db.write() as tx:
            person, sighting = people.require(tx, name)[0], checked_id(sighting, "sighting")
            if (row := sightings.row_of(tx, sighting)) is None:
                raise sightings.missing(sighting)
            if row.claimed_id not in (None, person):
                raise ConflictError(f"sighting {sighting} was claimed for somebody else")
            if row.refusal in LIVENESS_REFUSALS:
                raise ConflictError(f"sighting {sighting} was refused by the liveness check")
            if not row.reviewed and row.vouched_id != person:
                reason = f"a device vouched for it; it needs review, or {DAYS_NEEDED} separate days"
                held = {"held_id": person, "held_reason": reason, "usefulness": _VOUCHED_USEFULNESS}
                reviews.change_for_good(tx, [sighting], held | {"vouched_id": person})
                audit.add(tx, "vouch", person, after={"sighting": sighting})

    def reject(
        self, sighting: int | Template | None = None, *, template: int | None = None
    ) -> Update:
        """Withdraw a sighting (by id) or a template, and what it taught, however old.

        That face is neither accepted as that person nor learned for them again.
        """
        if isinstance(sighting, Template):
            return self.reject(template=sighting.id)
        if (sighting is None) == (template is None):
            raise InputError("name either a sighting or a template to reject")
        with self._db.write() as tx:
            edits, levels = Edits(tx, self._cache.setup(tx)), self._cache.levels(tx)
            if template is None:
                what = {"sighting": checked_id(sighting, "sighting")}
                corrections.reject_sighting(edits, what["sighting"], levels)
            else:
                what = {"template": checked_id(template, "template")}
                corrections.reject_face(edits, what["template"], levels, "rejected")
            if not edits.changed:
                return _no_change("reject")
            audit.add(tx, "reject", edits.steps[0].person, after=what)
            return edits.record("reject")

    def dismiss(self, ids: Sequence[int]) -> None:
        """Take sightings out of `review` and `returning_unknowns` with no ruling on them.

        One that was waiting for review is never learned.
        """
        with self._db.write() as tx:
            checked = [checked_id(each, "sighting") for each in ids]
            reviews.change_for_good(tx, reviews.held(tx, checked), {"learnable": False})
            reviews.change_for_good(tx, checked, reviews.SETTLED | {"reviewed": True})
            audit.add(tx, "dismiss", after={"sightings": len(checked)})

    def reset(self, name: str) -> Update:
        """Go back to the enrolled faces. The sightings so far teach this person nothing more."""
        with self._db.write() as tx:
            edits, person = Edits(tx, self._cache.setup(tx)), people.require(tx, name)[0]
            _, holdings = faces.holdings(tx, [person])
            for row in np.flatnonzero(~holdings.enrolled).tolist():
                edits.move(person, holdings, row, Standing.DROPPED, "reset to the enrolled faces")
            edits.choose_again([person], "reset to the enrolled faces")
            theirs = sightings.open_to(tx, person)
            edits.review([row.id for row in theirs], learnable=False)
            edits.settle([row.id for row in theirs if row.held_id == person])
            if not edits.changed:
                return _no_change("reset")
            audit.add(tx, "reset", person)
            return edits.record("reset")

    def history(
        self, name: str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[Update]:
        """Recorded changes, newest first; with a name, only that person's part in them."""
        checked_counts(limit, offset)
        with self._db.read() as tx:
            person = None if name is None else people.require(tx, name)[0]
            return history.describe(tx, person, limit, offset)

    def count_history(self, name: str | None = None) -> int:
        with self._db.read() as tx:
            return history.count(tx, None if name is None else people.require(tx, name)[0])

    def undo(self, expected: int | None = None) -> Update:
        """Reverse the newest change that still stands. What it learned is not learned again.

        With `expected`, refuse unless that is the change's id, as an update may have run since.
        """
        with self._db.write() as tx:
            if (row := history.newest_standing(tx)) is None:
                raise ConflictError("there is nothing to undo")
            if expected not in (None, row["id"]):
                raise ConflictError(f"the newest change is {row['id']}, not {expected}")
            undone = _reverse(Edits(tx, self._cache.setup(tx)), row)
            if row["kind"] == "update":
                for slot in states.SLOTS:
                    if (saved := row[f"{slot}_before"]) is not None:
                        states.bring_back(tx, slot, saved)
            tx.header.updated_revision = tx.header.revision  # or the next update would redo it
            return undone

    def retract(self, change: int) -> Update:
        """Reverse a confirmation or a rejection, whatever updates have run since."""
        with self._db.write() as tx:
            row = history.find(tx, checked_id(change, "change"))
            if row is None:
                raise NotFoundError(f"there is no change {change}; it may have expired")
            if row["undone"] or row["kind"] not in ("confirm", "reject"):
                raise ConflictError("only a confirmation or rejection that stands can be retracted")
            if later := history.ruled_again(tx, row["id"]):
                raise ConflictError(f"change {later} ruled on the same face later: retract that")
            history.drop_later_steps(tx, row["id"])
            return _reverse(Edits(tx, self._cache.setup(tx)), row)


def _no_change(kind: str) -> Update:
    return Update(None, datetime.now(UTC), kind)


def _reverse(edits: Edits, row: Mapping[Any, Any]) -> Update:
    tx = edits.tx
    steps = history.steps_of(tx, [row["id"]])[row["id"]]
    moved = [step for step in reversed(steps) if step.face is not None]
    faces.set_standings(tx, [(step.face, _standing_before(step)) for step in moved])
    reviews.release(tx, [step.sighting or 0 for step in steps if step.face is None])
    reviews.bring_back(tx, row["id"])
    people.touch(tx, owners := {step.person for step in moved})
    # An enrolment or a merge since then may have used the room that was free before.
    edits.repair(owners, "an update was undone")
    history.mark_undone(tx, row["id"])
    audit.add(tx, "undo", before={"update": row["id"], "kind": row["kind"]})
    return replace(history.explain(tx, row, steps), undone=True)


def _standing_before(step: Step) -> int:
    if step.before is not None:
        return step.before
    return int(Standing.DROPPED if step.after == Standing.REJECTED else Standing.UNDONE)
