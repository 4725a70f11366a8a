"""Backups, exports, imports and encryption keys.

Each `path` may also be an open binary file.
"""

import os
from datetime import datetime
from pathlib import Path

from stillme.errors import ConflictError, StorageError
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits
from stillme.store import Transaction, audit, copying, exports, imports, people, retention
from stillme.store.damage import log
from stillme.store.files import File, new_file
from stillme.store.transaction import dump_settings, moment_or_none


class Custody:
    _db: Database
    _cache: Cache

    def backup(self, path: File) -> None:
        """Write a consistent copy while the gallery is in use. It opens as a gallery itself."""
        folder = Path(path).parent if isinstance(path, str | os.PathLike) else None
        with new_file(path) as file:
            with self._db.read() as tx:
                copying.backup(tx, file, folder)
            self._record_copy("backup", None)

    @property
    def backup_taken_at(self) -> datetime | None:
        """Set if this gallery is a bare backup, which knows of no later erasure or revocation."""
        with self._db.read() as tx:
            return moment_or_none(tx.header.backup_at)

    def accept_backup(self) -> None:
        """Say that a bare backup is now the gallery, as it is."""
        with self._db.write() as tx:
            if taken_at := moment_or_none(tx.header.backup_at):
                tx.header.backup_at = None
                audit.add(tx, "accept backup", after={"taken_at": taken_at})

    def export(self, path: File, name: str | None = None) -> None:
        """Write the whole gallery, or one person's data, to a file that is not encrypted."""
        self._db.sweep_now()
        with new_file(path) as file:
            with self._db.read() as tx:
                person = None if name is None else people.require(tx, name)[0]
                exports.write(tx, file, person)
            self._record_copy("export", person)

    def _record_copy(self, action: str, person: int | None) -> None:
        """Audit a copy. A key is refused if that fails; a local user may have a full disk."""
        try:
            with self._db.write() as tx:
                audit.add(tx, action, person, after={"whole": person is None})
        except StorageError as error:
            if audit.actor().by_key:
                raise
            log.warning("the %s is not in the audit log: %s", action, error)

    def restore(self, path: File) -> int:
        """Import an export, all or nothing, and return how many people it added.

        A new gallery becomes the exported one, with its settings and history. Any other gains
        the people that it lacks, with their faces.
        """
        with self._db.write() as tx, exports.read(path) as export:
            old = tx.settings
            if tx.header.last_person == 0 and export.whole:
                imports.everything(tx, export)
                if audit.actor().by_key and tx.settings.audit_days < old.audit_days:
                    kept = tx.settings.changed(audit_days=old.audit_days)
                    tx.header.settings = dump_settings(kept)
                self._cache.setup_for(tx.settings)  # or it could not be opened
                count = people.count(tx)
            else:
                count = self._add_newcomers(tx, export, exports.label(path))
            audit.add_change(tx, "change settings", None, vars(old), vars(tx.settings))
            audit.add(tx, "import", after={"people": count})
            return count

    def _add_newcomers(self, tx: Transaction, export: exports.Export, label: str) -> int:
        header, theirs = tx.header, export.header
        if header.last_person == 0:
            if header.signature != theirs.signature:
                retention.purge(tx)
            model = {name: vars(theirs.parsed_settings)[name] for name in ("model", "cropped")}
            header.settings = dump_settings(tx.settings.changed(**model))
            header.signature, header.length = theirs.signature, theirs.length
            tx.reload_indexes()
        header.length = header.length or theirs.length
        if (header.signature, header.length) != (theirs.signature, theirs.length or header.length):
            raise ConflictError(
                f"{label} holds vectors of {theirs.signature}, and this gallery "
                f"of {header.signature}: import it into a new gallery and `reembed` that"
            )
        added = imports.newcomers(tx, export)
        setup = self._cache.setup_for(tx.settings)
        Edits(tx, setup).repair(added, "imported")
        retention.remove_leftovers(tx)
        audit.add_each(tx, "import person", [(person, None, None) for person in added])
        return len(added)

    def change_key(self, new_key: str) -> None:
        """Encrypt under a new key, or decrypt with "". Other processes must reopen the gallery."""
        self._db.store.change_key(new_key)
