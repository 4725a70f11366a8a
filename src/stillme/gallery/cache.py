"""What a process derives from the stored settings and templates, and keeps between calls."""

from stillme.gallery import snapshots
from stillme.gallery.database import Database
from stillme.gallery.index import GalleryView, Index
from stillme.gallery.setup import Setup
from stillme.matching.levels import CosineLevels
from stillme.policies.protocol import Policy
from stillme.records import Settings
from stillme.store import Transaction


class Cache:
    def __init__(self, settings: Settings, own_policy: Policy | None, threads: int | None) -> None:
        self.own_policy, self._threads, self._index = own_policy, threads, Index()
        self.last_setup = self.setup_for(settings)

    def setup_for(self, settings: Settings, policy: Policy | None = None) -> Setup:
        """For settings that may not be stored yet."""
        return Setup.of(settings, self.own_policy if policy is None else policy, self._threads)

    def setup(self, tx: Transaction) -> Setup:
        setup = self.last_setup
        if setup.settings != tx.settings:
            setup = self.last_setup = self.setup_for(tx.settings)
        return setup

    def levels(self, tx: Transaction) -> CosineLevels:
        return snapshots.levels_in(tx, self.setup(tx))

    def view(self, tx: Transaction) -> GalleryView:
        return self._index.view(tx, self.setup(tx))

    @property
    def last_view(self) -> GalleryView | None:
        """It may be out of date."""
        return self._index.last_view

    def clear(self) -> None:
        self._index = Index()


def setup_for_photos(db: Database, cache: Cache) -> Setup:
    """Refuses a model that has changed since it made the stored vectors."""
    with db.read() as tx:
        setup = cache.setup(tx)
        setup.require_signature(tx.header.signature)
    return setup
