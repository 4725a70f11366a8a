"""Erasing people, faces and sightings. None of this can be undone."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from stillme.gallery import snapshots, traces
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits
from stillme.gallery.samples import checked_id
from stillme.gallery.setup import Setup
from stillme.records import Forgetting
from stillme.store import Transaction, audit, erasures, faces, people, retention, sightings


class Erasing:
    _db: Database
    _cache: Cache

    def sweep(self) -> None:
        """Erase what has expired, and whoever is due. Any other call does too, once a minute."""
        self._db.expire()
        with self._db.store.read() as tx:
            if not people.due_for_erasure(tx):
                return
        with self._db.write() as tx, audit.acting_as("stillme", by_key=False):
            erase_people(tx, self._cache.setup(tx), people.due_for_erasure(tx))
        self._db.store.scrub()

    def preview_forget(self, name: str, *others: str) -> Forgetting:
        """What `forget` would erase, and with whom a `merge` may be what is meant instead."""
        with self._db.read() as tx:
            found = traces.find(tx, _ids(tx, [name, *others]), self._cache.levels(tx))
            names = people.names(tx, found.doubles + found.losers)
        return Forgetting(
            faces=sum(map(len, found.own.values())),
            sightings=len(found.sightings),
            doubles=tuple(names[person] for person in found.doubles),
            losing_faces=tuple(names[person] for person in found.losers),
        )

    def forget(self, name: str, *others: str) -> None:
        """Erase people, with every sighting that names or even loosely resembles them.

        What belongs to another member stays.
        """
        with self._db.write() as tx:
            erase_people(tx, self._cache.setup(tx), _ids(tx, [name, *others]))
        self._db.store.scrub()

    def remove_faces(self, templates: Sequence[int]) -> None:
        """Erase faces by id. With a person's last enrolled face goes all that they learned."""
        with self._db.write() as tx:
            ids = [checked_id(template, "template") for template in templates]
            erase_faces(tx, self._cache.setup(tx), ids)
        self._db.store.scrub()

    def purge(self) -> int:
        """Erase every sighting, and the history with them. Returns how many there were."""
        with self._db.write() as tx:
            removed = retention.purge(tx)
            erasures.note_purge(tx)
            audit.add(tx, "purge", before={"sightings": removed})
        self._db.store.scrub()
        return removed


def erase_people(tx: Transaction, setup: Setup, ids: Sequence[int]) -> None:
    retention.expire(tx)
    found = traces.find(tx, ids, snapshots.levels_in(tx, setup))
    sightings.remove(tx, found.sightings)
    people.remove(tx, ids)
    faces.remove(tx, found.copies)
    Edits(tx, setup).repair(found.losers, "a face was erased")
    if means := [theirs.vectors.mean(0) for theirs in found.own.values()]:
        snapshots.rebuild_without(tx, setup, np.stack(means))
    else:
        snapshots.rebuild_state(tx, setup)
    retention.erase_soon(tx)
    audit.add_each(tx, "forget", [(None, {"id": person}, None) for person in ids])


def erase_faces(tx: Transaction, setup: Setup, ids: list[int]) -> None:
    owners = Counter(faces.owner(tx, face) for face in set(ids))
    origins = [sighting for sighting in faces.sightings_of(tx, ids).values() if sighting]
    copies = [face for s in origins for face in faces.made_from(tx, s).ids.tolist()]
    sightings.remove(tx, origins)
    erasures.note_faces(tx, ids + copies)
    faces.remove(tx, ids + copies)
    faces.remove_unanchored(tx, owners)
    Edits(tx, setup).choose_again(owners, "a face was removed")
    tx.reload_indexes()
    retention.erase_soon(tx)
    audit.add_each(tx, "erase faces", [(p, {"faces": n}, None) for p, n in owners.items()])


def _ids(tx: Transaction, names: Sequence[str]) -> list[int]:
    return sorted({people.require(tx, name)[0] for name in names})
