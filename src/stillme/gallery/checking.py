"""Finding damage, and mending what can be mended."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from stillme.errors import DamageError, InputError, StorageError
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits
from stillme.gallery.samples import normalised
from stillme.gallery.setup import Setup
from stillme.records import Damage
from stillme.store import Transaction, audit, checking, faces, people, schema


class Checking:
    _db: Database
    _cache: Cache

    def check(self) -> list[Damage]:
        """Read everything that is stored, and say what is damaged. It changes nothing."""
        found = self._look(None, checking.in_structure)
        for table in schema.metadata.sorted_tables:
            found += self._look(table.name, partial(checking.in_table, table=table))
        return found

    def _look(
        self, table: str | None, at: Callable[[Transaction], Iterable[Damage]]
    ) -> list[Damage]:
        with self._db.store.read():  # so that a database that is merely out of reach is an error
            pass
        try:
            with self._db.store.read() as tx:
                return list(at(tx))
        except StorageError:
            return [Damage("database", table, None, "it cannot be read to the end")]

    def repair(self) -> list[Damage]:
        """Mend what `check` finds, and say in each `detail` what was done.

        A face is embedded again from its crop. Anything else that is damaged is removed. Damage to
        the database's own structure is refused: that takes a backup.
        """
        if not (found := self.check()):
            return []
        if any(damage.part == "database" for damage in found):
            raise DamageError(
                "the database itself is damaged, which cannot be repaired: restore a backup into "
                "a new gallery, and name this one as the gallery that it replaces"
            )
        with self._db.write() as tx:
            setup = self._cache.setup(tx)
            face_ids = [int(damage.id or 0) for damage in found if damage.part == "face"]
            owners = checking.owners(tx, face_ids)
            mended = [d for d in found if d.part == "face" and _embed_again(tx, setup, d)]
            checking.remove(tx, [damage for damage in found if damage not in mended])
            faces.remove_unanchored(tx, owners)
            Edits(tx, setup).repair(owners, "a damaged face was removed")
            audit.add(tx, "repair", before={"damaged": len(found)}, after={"mended": len(mended)})
            return [replace(d, detail=_outcome(tx, d, d in mended)) for d in found]


def _embed_again(tx: Transaction, setup: Setup, damage: Damage) -> bool:
    crop = faces.crop(tx, face := int(damage.id or 0))
    if crop is None or setup.model.name.startswith("external:"):
        return False
    setup.require_signature(tx.header.signature)
    try:
        (vector,) = setup.reader.embed_crops([crop])
    except InputError:  # a caller's own crop, which need not be a picture
        return False
    checking.replace_vector(tx, face, normalised(vector, tx.header.length)[0])
    return True


def _outcome(tx: Transaction, damage: Damage, mended: bool) -> str:
    if mended:
        return "embedded again from its picture"
    if damage.part == "profile":
        return "made again from the faces"
    if damage.part in ("source", "receiver"):
        return "turned off; give it its URL again"
    if damage.part == "face" and damage.owner:
        person = people.require(tx, damage.owner)[0]
        return "removed" if faces.count(tx, person_id=person) else "removed; enrol them again"
    return "removed"
