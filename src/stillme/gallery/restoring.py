"""Going back to a backup, without bringing back what was erased or revoked since."""

import os
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from stillme.errors import DamageError, LooseThresholdError
from stillme.gallery import thresholds
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.erasure import erase_faces, erase_people
from stillme.gallery.setup import Setup
from stillme.records import Restoration, Settings
from stillme.store import Transaction, access, audit, erasures, faces, people, restoring, retention
from stillme.store.transaction import dump_settings, moment_or_none


class Restoring:
    _db: Database
    _cache: Cache

    def restore_backup(
        self,
        path: str | os.PathLike[str],
        *,
        key: str | None = None,
        replacing: Restoring | None = None,
        with_erased: bool = False,
    ) -> Restoration:
        """Replace this gallery's people, sightings, events and settings with a backup's.

        It is all or nothing, and other processes may have the gallery open. Whatever this gallery,
        or the one that it is `replacing`, has erased, revoked or suspended stays so;
        `with_erased` brings people and faces back all the same. `key` is the backup's, if it
        differs.
        """
        with (
            closing(self._db.store.copy_of(Path(path).expanduser(), key)) as copy,
            copy.rehearsal() as backup,
            self._db.write() as tx,
        ):
            old, akin = tx.settings, restoring.related(backup, tx)
            setup = self._cache.setup_for(backup.settings)
            if akin:
                backup.header.settings = dump_settings(_no_looser(setup, old))
            with nullcontext(tx) if replacing is None else replacing._db.store.read() as present:
                since = restoring.since(backup, present)
            if with_erased:
                since = since._replace(people=[], faces=[], purged=False)
            _catch_up(backup, setup, since)
            try:
                lost = restoring.replace(tx, backup, akin=akin)
            except DamageError:
                raise DamageError(
                    f"{path} is damaged: repair a copy of it, and restore that"
                ) from None
            erasures.remove_living(tx)
            taken_at = moment_or_none(backup.header.backup_at)
            audit.add_change(tx, "change settings", None, vars(old), vars(tx.settings))
            audit.add(tx, "restore", after={"taken_at": taken_at, "with_erased": with_erased})
            done = Restoration(
                taken_at, people.count(tx), len(since.people), len(since.keys), tuple(lost)
            )
        self._db.store.scrub()
        return done


def _no_looser(backup: Setup, present: Settings) -> Settings:
    """The backup's settings, but not so that they undo what was made stricter since."""
    rate = min(backup.settings.false_accept_rate, present.false_accept_rate)
    settings = replace(backup.settings, false_accept_rate=rate)
    try:
        thresholds.check(backup, None, force=settings.threshold == present.threshold)
    except LooseThresholdError:
        return replace(settings, threshold=None)
    return settings


def _catch_up(backup: Transaction, setup: Setup, since: restoring.Since) -> None:
    """In the copy in memory, so that nothing erased is ever written again."""
    erasures.add(backup, since.marks)
    if since.purged:
        retention.purge(backup)
    if since.people:
        erase_people(backup, setup, since.people)
    if held := [face for face in since.faces if faces.count(backup, id=face)]:
        erase_faces(backup, setup, held)
    faces.remove(backup, since.faces)
    for key in since.keys:
        access.remove_key(backup, key.name_key)
    for person, terms in since.terms.items():
        people.touch(backup, [person], **terms)
