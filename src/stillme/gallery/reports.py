"""What a gallery can tell an operator. Nothing here changes it."""

from collections.abc import Iterator

import numpy as np

from stillme.gallery.core import Core
from stillme.gallery.edits import each_person
from stillme.gallery.index import View
from stillme.gallery.samples import checked_counts, checked_id
from stillme.matching import health
from stillme.matching.protocol import NOBODY
from stillme.matching.threads import one_thread
from stillme.records import Benefit, Concern, Event, Face, Sighting, Status
from stillme.records.text import clean_text
from stillme.store import Transaction, events, faces, history, people, sightings
from stillme.store.schema import Standing
from stillme.store.sightings import Buffer
from stillme.store.transaction import moment

_EXAMINED = 1000  # people or sightings, so that a report stays quick in a large gallery


class Reporting(Core):
    def status(self) -> Status:
        """Counts, the thresholds in force with their evidence, and who needs attention."""
        with self._read() as tx:
            view, buffer, last = self._view(tx), sightings.buffer(tx), history.last_run(tx)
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

    @one_thread
    def benefit(self) -> Benefit:
        """Is learning helping? Recent decisions, beside those of a gallery that never learned."""
        with self._read() as tx:
            view, buffer = self._view(tx), sightings.buffer(tx).take(slice(-_EXAMINED, None))
            persons = np.where(buffer.claimed == NOBODY, buffer.nearest, buffer.claimed)
            wanted = {*persons.tolist(), *view.ids[:_EXAMINED].tolist()}
            ids, held = faces.holdings(tx, sorted(wanted))
        if not len(ids) or not len(buffer):
            return Benefit(0, 0, 0)
        frozen = view.without_learning(ids, held)
        rows, accepted = frozen.table.rows(persons), 0
        for source in set(buffer.sources.tolist()):
            here = np.flatnonzero((buffer.sources == source) & (rows != NOBODY))
            scores = frozen.matcher.scores(buffer.vectors[here], source)
            verify, identify = (frozen.threshold(source, identify=i).value for i in (False, True))
            thresholds = np.where(buffer.claimed[here] == NOBODY, identify, verify)
            accepted += int((scores[np.arange(len(here)), rows[here]] > thresholds).sum())
        return Benefit(len(buffer), int(buffer.accepted.sum()), accepted)

    def sightings(
        self, name: str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[Sighting]:
        """The buffer, newest first; with a name, those claimed or accepted as that person."""
        checked_counts(limit, offset)
        with self._read() as tx:
            person = None if name is None else people.require(tx, name)[0]
            return sightings.describe(tx, person=person, limit=limit, offset=offset)

    def review(self, *, limit: int | None = None, offset: int = 0) -> list[Sighting]:
        """Sightings held for `confirm` or `reject`, the most useful first."""
        checked_counts(limit, offset)
        with self._read() as tx:
            return sightings.describe(tx, held=True, limit=limit, offset=offset)

    def returning_unknowns(self, *, limit: int = 20) -> list[list[Sighting]]:
        """Sightings that matched nobody, grouped by face, the most frequent first."""
        checked_counts(limit)
        with self._read() as tx:
            buffer = sightings.buffer(tx)
            unknown = buffer.take(~buffer.accepted & ~buffer.reviewed & buffer.learnable)
            unknown = unknown.take(slice(-_EXAMINED, None))
            groups = health.returning(unknown.vectors, self._likeness(tx))[:limit]
            return [sightings.describe(tx, ids=unknown.ids[group].tolist()) for group in groups]

    def sighting(self, sighting: int) -> Sighting:
        with self._read() as tx:
            for found in sightings.describe(tx, ids=[checked_id(sighting, "sighting")]):
                return found
        raise sightings.missing(sighting)

    def sighting_face(self, sighting: int) -> Face:
        """Its vector and crop, to show or to `enroll` under a new name."""
        with self._read() as tx:
            for face in sightings.as_faces(
                tx, [checked_id(sighting, "sighting")], "learned"
            ).values():
                return Face(
                    face.vector * np.float32(face.length), quality=face.quality, crop=face.crop
                )
        raise sightings.missing(sighting)

    def events(
        self,
        after: int = 0,
        *,
        limit: int | None = None,
        offset: int = 0,
        name: str | None = None,
        source: str | None = None,
        newest_first: bool = False,
    ) -> list[Event]:
        """Decisions with an id above `after`. Ids rise in the order of committing."""
        checked_counts(after, limit, offset)
        with self._read() as tx:
            person = None if name is None else people.require(tx, name)[0]
            source = source and clean_text(source, "the source")
            return events.describe(
                tx, after, limit, offset, newest_first=newest_first, person_id=person, source=source
            )


def _concerns(tx: Transaction, view: View, buffer: Buffer) -> Iterator[Concern]:
    buffer = buffer.take(np.argsort(buffer.times, kind="stable"))
    claims = np.where(buffer.claimed == buffer.nearest, buffer.claimed, buffer.held)
    visitor = np.where(buffer.accepted, buffer.subjects, claims)
    seen = set(visitor.tolist()) - {NOBODY}
    for person, held in each_person(tx, seen):
        theirs, name = buffer.take(visitor == person), view.names[view.row(person)]
        enrolled = held.vectors[held.enrolled]
        if detail := health.drift(enrolled, theirs.vectors, view.likeness):
            yield Concern(name, "drifting", detail)
        if detail := health.misses(theirs.accepted):
            yield Concern(name, "often missed", detail)
    examined = np.union1d(view.ids[-_EXAMINED:], sorted(seen)[:_EXAMINED]).astype(np.int64)
    rows = view.table.rows(examined)
    for row, other, cosine in health.confusions(view.profiles, rows[rows != NOBODY], view.likeness):
        detail = f"looks like {view.names[other]} (cosine {cosine:.2f})"
        yield Concern(view.names[row], "easily confused", detail)
