"""A gallery's transactions. Expired records are erased before one starts, once a minute."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from stillme.errors import StorageError
from stillme.gallery import profiles
from stillme.matching.threads import one_thread
from stillme.store import Store, Transaction, retention
from stillme.store.clock import DAY
from stillme.store.damage import log

_SWEEP_EVERY = 60  # seconds


class Database:
    def __init__(self, store: Store, sweep: Callable[[], None]) -> None:
        """`sweep` must call `expire`."""
        self.store, self._sweep, self._expired_at = store, sweep, -math.inf

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        self._sweep_if_due()
        with one_thread, self.store.read() as tx:
            yield tx

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Transaction]:
        self._sweep_if_due()
        with one_thread, self.store.write(durable=durable) as tx:
            before = tx.header.revision
            yield tx
            if tx.header.revision != before:
                profiles.store_changes(tx)

    def sweep_now(self) -> None:
        with suppress(StorageError):  # a full disk must not stop the gallery being read
            self._sweep()

    def expire(self) -> None:
        """Erase the records that are older than the settings allow."""
        self._expired_at = time.time()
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
        if not 0 <= time.time() - self._expired_at < _SWEEP_EVERY:
            self.sweep_now()
