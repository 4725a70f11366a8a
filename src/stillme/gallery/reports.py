"""What a gallery can tell an operator. Nothing here changes it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.edits import each_person
from stillme.gallery.index import GalleryView
from stillme.gallery.samples import checked_counts, checked_id
from stillme.matching import health
from stillme.matching.protocol import NOBODY
from stillme.records import Benefit, Concern, DailyBenefit, Face, Integers, Sighting, Status
from stillme.store import Transaction, faces, people, sightings
from stillme.store.schema import Standing
from stillme.store.sightings import Buffer
from stillme.store.transaction import moment

_EXAMINED = 1000  # people or sightings, so that a report stays quick in a large gallery


class Reporting:
    _db: Database
    _cache: Cache

    def status(self) -> Status:
        """Counts, the thresholds in force with their evidence, and who needs attention."""
        with self._db.read() as tx:
            view, buffer, last = self._cache.view(tx), sightings.buffer(tx), tx.header.updated_at
            in_use = {"standing": int(Standing.TEMPLATE)}
            templates = faces.count(tx, **in_use)
            return Status(
                settings=tx.settings,
                encrypted=bool(tx.header.lock),
                people=people.count(tx),
                templates=templates,
                learned=templates - faces.count(tx, origin="enrolled", **in_use),
                sightings=len(buffer),
                pending=int((buffer.ids > tx.header.seen_through).sum()),
                held=int((buffer.held != NOBODY).sum()),
                last_update=None if last is None else moment(last),
                verify=view.threshold("", identify=False),
                identify=view.threshold("", identify=True),
                sources={
                    source: view.threshold(source, identify=False)
                    for source in sorted(set(buffer.sources.tolist()) - {""})
                },
                concerns=tuple(_concerns(tx, view, buffer)),
            )

    def benefit(self, *, source: str | None = None) -> Benefit:
        """Is learning helping? Each decision, beside that of the faces enrolled at the time.

        A missed visit counts as a member's only if it clearly resembles them, or was claimed,
        held or confirmed as theirs, so the true number of misses can be higher. Beyond 2,000
        people, one decision in eleven is counted.
        """
        with self._db.read() as tx:
            view, buffer = self._cache.view(tx), sightings.buffer(tx)
            decided = sightings.decisions(tx, source and view.source_name(source))
        members = set(buffer.ids[_visitors(view, buffer) != NOBODY].tolist())
        rejected = set(buffer.ids[buffer.rejected].tolist())
        days: dict[date, np.ndarray] = defaultdict(lambda: np.zeros(6, int))
        for sighting, at, accepted, anyway in decided:
            # Either way of accepting makes it a member's, or the count would favour learning.
            member = sighting in members or (anyway and sighting not in rejected)
            misses = member and not accepted, member and not anyway
            days[moment(at).astimezone().date()] += 1, accepted, anyway, member, *misses
        daily = tuple(DailyBenefit(day, *days[day].tolist()) for day in sorted(days))
        return replace(Benefit(*sum(days.values(), np.zeros(6, int)).tolist()), days=daily)

    def sightings(
        self, name: str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[Sighting]:
        """The buffer, newest first; with a name, those claimed or accepted as that person."""
        checked_counts(limit, offset)
        with self._db.read() as tx:
            person = None if name is None else people.require(tx, name)[0]
            return sightings.describe(tx, person=person, limit=limit, offset=offset)

    def missed_sightings(self, name: str) -> list[Sighting]:
        """Those that seem to show the person, though `identify` named nobody; newest first."""
        with self._db.read() as tx:
            person, buffer = people.require(tx, name)[0], sightings.buffer(tx)
            buffer = buffer.take(buffer.subjects == NOBODY)
            theirs = buffer.ids[_visitors(self._cache.view(tx), buffer) == person]
            return sightings.describe(tx, ids=theirs[-_EXAMINED:].tolist())

    def review(self, *, limit: int | None = None, offset: int = 0) -> list[Sighting]:
        """Sightings held for `confirm` or `reject`, the most useful first."""
        checked_counts(limit, offset)
        with self._db.read() as tx:
            return sightings.describe(tx, held=True, limit=limit, offset=offset)

    def returning_unknowns(
        self, *, limit: int | None = 20, offset: int = 0
    ) -> list[list[Sighting]]:
        """Sightings that matched nobody, grouped by face, the most frequent first."""
        checked_counts(limit, offset)
        with self._db.read() as tx:
            buffer = sightings.buffer(tx)
            unknown = buffer.take(~buffer.accepted & ~buffer.reviewed & buffer.learnable)
            unknown = unknown.take(slice(-_EXAMINED, None))
            groups = health.returning(unknown.vectors, self._cache.levels(tx))[offset:][:limit]
            return [sightings.describe(tx, ids=unknown.ids[group].tolist()) for group in groups]

    def sighting(self, sighting: int) -> Sighting:
        with self._db.read() as tx:
            for found in sightings.describe(tx, ids=[checked_id(sighting, "sighting")]):
                return found
        raise sightings.missing(sighting)

    def sighting_face(self, sighting: int) -> Face:
        """Its vector and crop, to show or to `enroll` under a new name."""
        with self._db.read() as tx:
            for face in sightings.as_faces(
                tx, [checked_id(sighting, "sighting")], "learned"
            ).values():
                return face.as_face()
        raise sightings.missing(sighting)


def _visitors(view: GalleryView, buffer: Buffer) -> Integers:
    """The member whom each sighting seems to show, accepted or not; otherwise NOBODY."""
    # The subject is whoever was confirmed, claimed or named. A claim alone proves nothing.
    visitor = np.where(buffer.subjects == buffer.nearest, buffer.subjects, buffer.held)
    visitor = np.where(buffer.accepted, buffer.subjects, visitor)
    visitor[buffer.rejected] = NOBODY
    unnamed = (visitor == NOBODY) & (buffer.claimed == NOBODY) & ~buffer.rejected
    rows = view.table.rows(buffer.nearest[unnamed])
    missed, rows = np.flatnonzero(unnamed)[rows != NOBODY], rows[rows != NOBODY]
    if len(missed):
        missed = missed[health.surely(buffer.vectors[missed], view.profiles[0, rows], view.levels)]
        visitor[missed] = buffer.nearest[missed]
    return visitor


def _concerns(tx: Transaction, view: GalleryView, buffer: Buffer) -> Iterator[Concern]:
    buffer = buffer.take(np.argsort(buffer.times, kind="stable"))
    visitor = _visitors(view, buffer)
    seen = set(visitor.tolist()) - {NOBODY, *view.barred}
    for person, holdings in each_person(tx, seen):
        theirs, name = buffer.take(visitor == person), view.names[view.row(person)]
        enrolled = holdings.vectors[holdings.enrolled]
        if detail := health.drift(enrolled, theirs.vectors, view.levels):
            yield Concern(name, "drifting", detail)
        if detail := health.misses(theirs.accepted):
            yield Concern(name, "often missed", detail)
    examined = np.union1d(view.ids[-_EXAMINED:], sorted(seen)[:_EXAMINED]).astype(np.int64)
    rows = view.table.rows(examined)
    for row, other in health.confusions(view.profiles, rows[rows != NOBODY], view.levels):
        yield Concern(view.names[row], "easily confused", f"looks like {view.names[other]}")
