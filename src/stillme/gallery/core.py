"""Opening a gallery, its settings, and the transactions that every other part uses."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from stillme.errors import SettingsError, StorageError
from stillme.gallery import configuring, snapshots, thresholds
from stillme.gallery.index import GalleryView, Index
from stillme.gallery.samples import Sample, faces_in
from stillme.gallery.setup import Setup
from stillme.matching.levels import CosineLevels
from stillme.matching.threads import one_thread
from stillme.policies import find_policy
from stillme.policies.protocol import Policy
from stillme.records import Face, Losses, Settings
from stillme.store import Header, Store, Transaction, retention
from stillme.store.clock import DAY
from stillme.store.damage import log
from stillme.store.transaction import dump_settings
from stillme.vision import find_model

_SWEEP_EVERY = 60  # seconds
_FIXED_BY_VECTORS = ("model", "cropped")


class Core:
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
        self._threads, self._index, self._swept_at = threads, Index(), -math.inf
        self._own_policy, name = _named(policy)
        given: dict[str, Any] = {
            "model": model and find_model(model).name,
            "policy": name,
            "max_templates": max_templates,
        }
        given |= {"false_accept_rate": false_accept_rate, **settings}
        given = {setting: value for setting, value in given.items() if value is not None}
        wanted = self._setup = Setup.of(Settings().changed(**given), self._own_policy, threads)
        thresholds.check(wanted, None, force=force)

        def new() -> Header:
            return Header(dump_settings(wanted.settings), wanted.signature, wanted.model.length)

        key = os.environ.get("STILLME_KEY", "") if key is None else key
        self.store = Store(os.fspath(location), key, new if create else None)
        try:
            with self._read() as tx:
                _require_agreement(
                    tx.settings, {name: vars(wanted.settings)[name] for name in given}
                )
                self._setup_in(tx)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.store.close()
        self._index = Index()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def settings(self) -> Settings:
        with self._read() as tx:
            return tx.settings

    @property
    def uid(self) -> str:
        """Random, and the same for as long as the gallery lasts."""
        with self._read() as tx:
            return tx.header.uid

    @property
    def revision(self) -> int:
        """It changes whenever people, their faces, sources, receivers or settings do."""
        with self._read() as tx:
            return tx.header.revision

    def configure(self, *, force: bool = False, **changes: Any) -> Settings:
        """Change stored settings. Whatever they no longer allow is erased.

        Unless forced, it refuses a fixed `threshold` that would let strangers in.
        """
        with self._write() as tx:
            own_policy, setup = self._changed_setup(tx, changes)
            if setup.settings == tx.settings and own_policy is self._own_policy:
                return tx.settings
            configuring.apply(tx, setup, force=force)
        self._own_policy, self._setup = own_policy, setup
        self.store.scrub()
        return setup.settings

    def preview_configure(self, *, force: bool = False, **changes: Any) -> Losses:
        """What `configure` would erase."""
        with one_thread, self.store.rehearsal() as tx:
            return configuring.apply(tx, self._changed_setup(tx, changes)[1], force=force)

    def _changed_setup(
        self, tx: Transaction, changes: dict[str, Any]
    ) -> tuple[Policy | None, Setup]:
        own_policy = self._own_policy
        if changes.get("policy") is not None:
            own_policy, changes["policy"] = _named(changes["policy"])
        new = tx.settings.changed(**changes)
        _require_agreement(tx.settings, {name: vars(new)[name] for name in _FIXED_BY_VECTORS})
        return own_policy, Setup.of(new, own_policy, self._threads)

    def faces(
        self, sample: Sample, *, limit: int | None = None, source: str | None = None
    ) -> list[Face]:
        """The faces in a photo, or in the source's region of it, largest first.

        Each is a sample in its own right.
        """
        if source is None:
            return faces_in(sample, self._current_setup().reader, limit)
        with self._read() as tx:
            view = self._view(tx)
        view.setup.require_signature(view.signature)
        region = view.rules(view.source_name(source), False).region
        return faces_in(sample, view.setup.reader, limit, region)

    def sweep(self) -> None:
        """Erase what has expired. Any other call does this too, once a minute."""
        self._swept_at = time.time()
        with self.store.read() as tx:
            expired, due, clock = retention.anything_expired(tx), tx.header.scrub_after, tx.clock
            stored = tx.header.stored_clock
        if clock.leapt_at not in (None, stored.leapt_at):
            log.warning(
                "this machine's clock is %d days past the gallery's last use; "
                "nothing expires by it until it has stayed so for a day",
                -clock.offset // DAY,
            )
        if expired or clock.worth_saving(stored):
            with self.store.write() as tx:
                if expired:
                    retention.expire(tx)
        if expired or (due is not None and due <= clock.now):
            self.store.scrub()

    def _sweep_if_due(self) -> None:
        if not 0 <= time.time() - self._swept_at < _SWEEP_EVERY:
            self._sweep_now()

    def _sweep_now(self) -> None:
        with suppress(StorageError):  # a full disk must not stop the gallery being read
            self.sweep()

    @contextmanager
    def _read(self) -> Iterator[Transaction]:
        self._sweep_if_due()
        with one_thread, self.store.read() as tx:
            yield tx

    @contextmanager
    def _write(self, *, durable: bool = True) -> Iterator[Transaction]:
        self._sweep_if_due()
        with one_thread, self.store.write(durable=durable) as tx:
            yield tx

    def _setup_in(self, tx: Transaction) -> Setup:
        setup = self._setup
        if setup.settings != tx.settings:
            setup = self._setup = Setup.of(tx.settings, self._own_policy, self._threads)
        return setup

    def _current_setup(self) -> Setup:
        with self._read() as tx:
            setup = self._setup_in(tx)
            setup.require_signature(tx.header.signature)
        return setup

    def _levels(self, tx: Transaction) -> CosineLevels:
        return snapshots.levels_in(tx, self._setup_in(tx))

    def _view(self, tx: Transaction) -> GalleryView:
        return self._index.view(tx, self._setup_in(tx))


def _named(policy: str | Policy | None) -> tuple[Policy | None, str | None]:
    found = find_policy(policy) if isinstance(policy, str) else policy
    if found is not None and not all(hasattr(found, part) for part in ("name", "update")):
        raise SettingsError(f"policy must be a name or a policy object, not {policy!r}")
    return found, None if found is None else found.name


def _require_agreement(stored: Settings, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if value != (kept := vars(stored)[name]):
            way = "`stillme reembed`" if name in _FIXED_BY_VECTORS else "`stillme config`"
            raise SettingsError(
                f"this gallery's {name} is {kept!r}, not {value!r}: change it with {way}"
            )
