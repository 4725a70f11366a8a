"""Webhooks and brokers: their settings, and how far each has got through the events."""

import json
import time
from collections.abc import Mapping
from typing import Any

from stillme.errors import ConflictError, InputError, LimitError, NotFoundError, SettingsError
from stillme.gallery.database import Database
from stillme.gallery.samples import checked_counts
from stillme.records import Receiver, ReceiverSecrets
from stillme.records.addresses import BROKER_SCHEMES, WEBHOOK_SCHEMES, checked_url
from stillme.records.text import clean_label, clean_name, clean_text, dump_details
from stillme.store import Transaction, audit, leases, receivers, schema

MAX_RECEIVERS = 100
MAX_FILTERED = 1000  # sources
_LONGEST_FAILURE = 500  # characters
_SCHEMES = {"webhook": WEBHOOK_SCHEMES, "mqtt": BROKER_SCHEMES}
_DEFAULTS: dict[str, Any] = {
    "kind": "webhook",
    "url": None,
    "secret": None,
    "sources": [],
    "only": None,
    "options": {},
    "enabled": True,
}
_AS_JSON = ("sources", "options")
_NO_FAILURE = {"failure": None, "failed_at": None, "failures": 0}


class Receivers:
    _db: Database

    def set_receiver(self, name: str, *, new: bool = False, **settings: Any) -> Receiver:
        """Store a receiver, or change one. With `new`, one that is stored already is an error.

        It takes `kind`, `url`, `secret`, `sources`, `only`, `options` and `enabled`. What is left
        out stays as it is, and None goes back to the default. It hears of no event from before
        it was added, or from while it was off.
        """
        name = clean_label(name)
        for unknown in settings.keys() - _DEFAULTS.keys():
            known = ", ".join(_DEFAULTS)
            raise SettingsError(f"a receiver has no {unknown!r}; choose from {known}")
        given = {k: _DEFAULTS[k] if value is None else value for k, value in settings.items()}
        with self._db.write() as tx:
            row = leases.find(tx, schema.receivers, name)
            if row is not None and new:
                raise ConflictError(f"there is already a receiver named {row.name}")
            if row is None and len(leases.all_rows(tx, schema.receivers)) >= MAX_RECEIVERS:
                raise LimitError(f"there are {MAX_RECEIVERS} receivers, which is the limit")
            _save(tx, name if row is None else row.name, row, given)
            return receivers.describe(tx, _require(tx, name))

    def receivers(self) -> list[Receiver]:
        with self._db.read() as tx:
            return [receivers.describe(tx, row) for row in leases.all_rows(tx, schema.receivers)]

    def receiver(self, name: str) -> Receiver:
        with self._db.read() as tx:
            return receivers.describe(tx, _require(tx, name))

    def receiver_secrets(self, name: str) -> ReceiverSecrets:
        """To deliver with, and never to show."""
        with self._db.read() as tx:
            row = _require(tx, name)
            return ReceiverSecrets(leases.unsealed(tx, row.url), leases.unsealed(tx, row.secret))

    def remove_receiver(self, name: str) -> None:
        with self._db.write() as tx:
            row = _require(tx, name)
            leases.remove(tx, schema.receivers, row.name)
            audit.add(tx, "remove receiver", row.name, before={"url": row.shown_url})

    def lease_receiver(self, name: str, holder: str) -> Receiver | None:
        """Become or stay the one who delivers to it, for `LEASE_SECONDS`.

        None if another holds it, or if it is off or gone.
        """
        with self._db.write(durable=False) as tx:
            row = leases.find(tx, schema.receivers, clean_name(name))
            if not leases.take(tx, schema.receivers, row, holder, {}):
                return None
            return receivers.describe(tx, _require(tx, name))

    def release_receiver(self, name: str, holder: str) -> None:
        with self._db.write(durable=False) as tx:
            leases.release(tx, schema.receivers, clean_name(name), holder)

    def advance_receiver(
        self,
        name: str,
        holder: str,
        cursor: int,
        *,
        delivered: bool = True,
        memory: Mapping[str, Any] | None = None,
    ) -> bool:
        """Note that the events up to `cursor` are dealt with. False if the lease is lost.

        The cursor never moves back, nor past the newest event.
        """
        checked_counts(cursor)
        values: dict[str, Any] = {"delivered_at": time.time(), **_NO_FAILURE} if delivered else {}
        if memory is not None:
            values["memory"] = json.dumps(dict(memory))
        with self._db.write(durable=False) as tx:
            if (row := leases.find(tx, schema.receivers, clean_name(name))) is None:
                return False
            values["cursor"] = min(max(cursor, row.cursor), tx.header.last_event)
            return leases.take(tx, schema.receivers, row, holder, values)

    def fail_receiver(self, name: str, holder: str, message: str) -> bool:
        """Note why a delivery failed. False if the lease is lost."""
        printable = "".join(c if c.isprintable() else " " for c in message[:_LONGEST_FAILURE])
        with self._db.write(durable=False) as tx:
            if (row := leases.find(tx, schema.receivers, clean_name(name))) is None:
                return False
            values = {"failure": printable, "failed_at": time.time(), "failures": row.failures + 1}
            return leases.take(tx, schema.receivers, row, holder, values)


def _require(tx: Transaction, name: str) -> Any:
    if (row := leases.find(tx, schema.receivers, clean_name(name))) is None:
        raise NotFoundError(f"there is no receiver named {name}")
    return row


def _save(tx: Transaction, name: str, row: Any, given: dict[str, Any]) -> None:
    before: dict[str, Any] = {}
    if row is not None:
        before = {setting: getattr(row, setting) for setting in _DEFAULTS}
        before |= {setting: json.loads(before[setting]) for setting in _AS_JSON}
        before |= {setting: leases.unsealed(tx, before[setting]) for setting in ("url", "secret")}
        if given.get("kind", row.kind) != row.kind:
            raise ConflictError(f"the receiver {name} is of the kind {row.kind}, which stays")
    if (after := _checked(_DEFAULTS | before | given)) == before:
        return
    values = after | {setting: json.dumps(after[setting]) for setting in _AS_JSON} | _NO_FAILURE
    if row is None:
        values["memory"] = "{}"
    if row is None or not row.enabled:
        values["cursor"] = tx.header.last_event
    leases.save(tx, schema.receivers, name, values)
    leases.audit_change(tx, "change receiver" if before else "add receiver", name, before, after)


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    kind, url, secret, sources = (settings[k] for k in ("kind", "url", "secret", "sources"))
    if kind not in tuple(_SCHEMES):
        raise SettingsError(f"kind must be webhook or mqtt, not {kind!r}")
    if settings["only"] not in (None, "known", "unknown"):
        raise SettingsError(f"only must be known or unknown, not {settings['only']!r}")
    if not isinstance(settings["enabled"], bool):
        raise SettingsError(f"enabled must be true or false, not {settings['enabled']!r}")
    if url is None and kind == "webhook":
        raise InputError("a webhook needs a URL")
    if secret is not None and not (isinstance(secret, str) and secret.isprintable() and secret):
        raise InputError("a secret must be printable text")
    if not isinstance(sources, list | tuple) or len(sources) > MAX_FILTERED:
        raise InputError(f"sources must be a list of up to {MAX_FILTERED:,} names")
    return settings | {
        "url": None if url is None else checked_url(url, _SCHEMES[kind]),
        "sources": [clean_text(source, "the source") for source in sources],
        "options": json.loads(dump_details(settings["options"])),
    }
