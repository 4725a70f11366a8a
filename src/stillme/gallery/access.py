"""What a server keeps in a gallery: keys, logins, and marks that tell a repeated request."""

from collections.abc import Mapping

from stillme.gallery.database import Database
from stillme.gallery.keyring import Keyring
from stillme.store import access, audit


class Access:
    _db: Database

    def keyring(self, admin_key: str | None = None) -> Keyring:
        """The stored keys, and with them an `admin_key` that is not stored."""
        return Keyring(self._db.store, admin_key)

    def mark_new(
        self, lifetimes: Mapping[str, float], unless: Mapping[str, float] | None = None
    ) -> bool:
        """Remember each digest for its number of seconds. False if all were remembered already.

        One of `unless` that is remembered makes it all a repeat; otherwise they are remembered too.
        """
        with self._db.store.write(durable=False) as tx:
            return access.mark_new(tx, lifetimes, unless or {})

    def unmark(self, mark: str) -> None:
        with self._db.store.write(durable=False) as tx:
            access.add_marks(tx, {mark: -1})

    def record(self, action: str, subject: str | int) -> None:
        """In the audit log, for what the gallery does not record by itself. A person goes by id."""
        with self._db.store.write() as tx:
            audit.add(tx, action, subject)

    def require_ready(self) -> None:
        """Raise unless the database answers and no other process is blocking writes."""
        self._db.store.require_ready()
