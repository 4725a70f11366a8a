"""Opening a gallery, and its settings."""

import os
from typing import Any, Self

from stillme.errors import SettingsError
from stillme.gallery import configuring, thresholds
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.erasure import Erasing
from stillme.gallery.setup import Setup
from stillme.matching.threads import one_thread
from stillme.policies import find_policy, require_policy
from stillme.policies.protocol import Policy
from stillme.records import Losses, Settings
from stillme.store import Header, Store, Transaction
from stillme.store.transaction import dump_settings
from stillme.vision import find_model

_FIXED_BY_VECTORS = ("model", "cropped")


class Opening(Erasing):
    """Makes the `Database` and the `Cache` that the other parts declare."""

    def __init__(
        self,
        location: str | os.PathLike[str],
        *,
        model: str | None = None,
        policy: str | Policy | None = None,
        max_templates: int | None = None,
        false_accept_rate: float | None = None,
        key: str | None = None,
        create: bool = True,
        threads: int | None = None,
        force: bool = False,
        **settings: Any,
    ) -> None:
        """Open or create the gallery at a path, ":memory:" or a postgresql:// URL.

        Any field of `Settings` may be given. They are stored, so reopening needs none, and one
        that differs is an error. `key` defaults to STILLME_KEY. `threads` bounds the cores
        that one photo uses. `force` is as for `configure`.
        """
        own_policy, name = _named(policy)
        given: dict[str, Any] = {
            "model": model and find_model(model).name,
            "policy": name,
            "max_templates": max_templates,
        }
        given |= {"false_accept_rate": false_accept_rate, **settings}
        given = {setting: value for setting, value in given.items() if value is not None}
        self._cache = Cache(Settings().changed(**given), own_policy, threads)
        wanted = self._cache.last_setup
        thresholds.check(wanted, None, force=force)

        def new() -> Header:
            return Header(dump_settings(wanted.settings), wanted.signature, wanted.model.length)

        key = os.environ.get("STILLME_KEY", "") if key is None else key
        self._db = Database(Store(os.fspath(location), key, new if create else None), self.sweep)
        try:
            with self._db.read() as tx:
                _require_agreement(
                    tx.settings, {name: vars(wanted.settings)[name] for name in given}
                )
                self._cache.setup(tx)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.store.close()
        self._cache.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def settings(self) -> Settings:
        with self._db.read() as tx:
            return tx.settings

    @property
    def location(self) -> str:
        """The path or URL, without a password."""
        return self._db.store.label

    @property
    def uid(self) -> str:
        """Random, and the same for as long as the gallery lasts."""
        with self._db.read() as tx:
            return tx.header.uid

    @property
    def revision(self) -> int:
        """It changes whenever people, their faces, sources, receivers or settings do."""
        with self._db.read() as tx:
            return tx.header.revision

    def configure(self, *, force: bool = False, **changes: Any) -> Settings:
        """Change stored settings. Whatever they no longer allow is erased.

        Unless forced, it refuses a fixed `threshold` that would let strangers in.
        """
        with self._db.write() as tx:
            own_policy, setup = self._changed_setup(tx, changes)
            if setup.settings == tx.settings and own_policy is self._cache.own_policy:
                return tx.settings
            configuring.apply(tx, setup, force=force)
        self._cache.own_policy, self._cache.last_setup = own_policy, setup
        self._db.store.scrub()
        return setup.settings

    def preview_configure(self, *, force: bool = False, **changes: Any) -> Losses:
        """What `configure` would erase."""
        with one_thread, self._db.store.rehearsal() as tx:
            return configuring.apply(tx, self._changed_setup(tx, changes)[1], force=force)

    def _changed_setup(
        self, tx: Transaction, changes: dict[str, Any]
    ) -> tuple[Policy | None, Setup]:
        own_policy = self._cache.own_policy
        if changes.get("policy") is not None:
            own_policy, changes["policy"] = _named(changes["policy"])
        new = tx.settings.changed(**changes)
        _require_agreement(tx.settings, {name: vars(new)[name] for name in _FIXED_BY_VECTORS})
        return own_policy, self._cache.setup_for(new, own_policy)


def _named(policy: str | Policy | None) -> tuple[Policy | None, str | None]:
    if policy is None:
        return None, None
    found = find_policy(policy) if isinstance(policy, str) else require_policy(policy)
    return found, found.name


def _require_agreement(stored: Settings, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if value != (kept := vars(stored)[name]):
            way = "`stillme reembed`" if name in _FIXED_BY_VECTORS else "`stillme config`"
            raise SettingsError(
                f"this gallery's {name} is {kept!r}, not {value!r}: change it with {way}"
            )
