"""Cameras and devices: their settings, and which server watches each."""

import ssl
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from stillme.errors import ConflictError, InputError, LimitError, NotFoundError, SettingsError
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.index import GalleryView
from stillme.records import CameraState, Source, SourceRules
from stillme.records.addresses import CAMERA_SCHEMES, checked_url
from stillme.records.text import clean_label, clean_name, name_key
from stillme.store import Transaction, access, audit, leases, schema, sightings, sources
from stillme.store.transaction import moment

MAX_SOURCES = 1000  # stored ones
MAX_CERTIFICATE = 65_536  # characters
_RULES = tuple(rule.name for rule in fields(SourceRules))
_SETTINGS = ("url", *_RULES, "certificate")


class Sources:
    _db: Database
    _cache: Cache

    def set_source(self, name: str, *, new: bool = False, **settings: Any) -> Source:
        """Store a source, or change one. With `new`, one that is stored already is an error.

        It takes `url`, `liveness`, `false_accept_rate`, `region`, `enabled`, `stranger_minutes`
        and `certificate`. What is left out stays as it is, and None goes back to the default.
        """
        name = clean_label(name)
        for unknown in settings.keys() - _SETTINGS:
            raise SettingsError(f"a source has no {unknown!r}; choose from {', '.join(_SETTINGS)}")
        if settings.get("url") is not None:
            settings["url"] = checked_url(settings["url"], CAMERA_SCHEMES)
        if settings.get("certificate") is not None:
            _check_certificate(settings["certificate"])
        with self._db.write() as tx:
            row = leases.find(tx, schema.sources, name)
            if row is not None and new:
                raise ConflictError(f"there is already a source named {row.name}")
            if row is None and len(sources.by_key(tx)) >= MAX_SOURCES:
                raise LimitError(f"there are {MAX_SOURCES:,} sources, which is the limit")
            _save(tx, _spelling(tx, name), row, settings)
        self._db.sweep_now()
        return self.source(name)

    def sources(self) -> list[Source]:
        """The stored ones, device keys, and those that a sighting names, by name."""
        with self._db.read() as tx:
            return list(_describe(tx, self._cache.view(tx)))

    def source(self, name: str) -> Source:
        with self._db.read() as tx:
            for found in _describe(tx, self._cache.view(tx), name_key(clean_name(name))):
                return found
        raise NotFoundError(f"there is no source named {name}")

    def source_rules(self, name: str, *, from_camera: bool = False) -> SourceRules:
        """What a call from there is held to."""
        with self._db.read() as tx:
            view = self._cache.view(tx)
        return view.rules(view.source_name(name), from_camera)

    def source_rate(self, name: str) -> float:
        """The stricter of its false accept rate and the gallery's."""
        with self._db.read() as tx:
            view = self._cache.view(tx)
        return view.rate(view.source_name(name))

    def source_url(self, name: str) -> str | None:
        """With its password: to connect with, and never to show."""
        with self._db.read() as tx:
            return leases.unsealed(tx, _require(tx, name).url)

    def remove_source(self, name: str) -> None:
        """Erase its settings, and the strangers' pictures that it kept. Its events stay."""
        with self._db.write() as tx:
            row = _require(tx, name)
            leases.remove(tx, schema.sources, row.name)
            sightings.shorten_crops(tx, row.name, 0)
            audit.add(tx, "remove source", row.name, before={"url": row.shown_url})
        self._db.sweep_now()

    def lease_source(self, name: str, holder: str, state: CameraState | None = None) -> bool:
        """Become or stay the one who watches a camera, for `LEASE_SECONDS`, and say how it is.

        False if another holds it, or if it is off, gone or without a URL.
        """
        with self._db.write(durable=False) as tx:
            row = leases.find(tx, schema.sources, clean_name(name))
            if row is None or row.url is None:
                return False
            kept = state is None and leases.holder(tx, row) == holder
            report = {} if kept else sources.state_as_columns(state)
            return leases.take(tx, schema.sources, row, holder, report)

    def release_source(self, name: str, holder: str) -> None:
        with self._db.write(durable=False) as tx:
            leases.release(tx, schema.sources, clean_name(name), holder)


def _require(tx: Transaction, name: str) -> Any:
    if (row := leases.find(tx, schema.sources, clean_name(name))) is None:
        raise NotFoundError(f"no source named {name} is stored")
    return row


def _check_certificate(text: str) -> None:
    if not isinstance(text, str) or len(text) > MAX_CERTIFICATE:
        raise InputError(f"a certificate must be PEM text of up to {MAX_CERTIFICATE:,} characters")
    if "PRIVATE KEY" in text:
        raise InputError("that holds a private key; give the certificate alone")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except ssl.SSLError, TypeError, ValueError:
        raise InputError("that is not a certificate in PEM form") from None


def _spelling(tx: Transaction, name: str) -> str:
    """The one in use already, as what is known of a camera's scores is kept under it."""
    return _known_names(tx, sources.last_sightings(tx)).get(name_key(name), name)


def _known_names(tx: Transaction, seen: dict[str, Any]) -> dict[str, str]:
    named = (*access.all_keys(tx, scope="device"), *leases.all_rows(tx, schema.sources))
    return {name_key(name): name for name in (*seen, *(row.name for row in named))}


def _save(tx: Transaction, name: str, row: Any, settings: dict[str, Any]) -> None:
    usual = SourceRules()
    old = usual if row is None else sources.rules_of(row)
    given = {rule: settings[rule] for rule in _RULES if rule in settings}
    rules = replace(old, **{k: vars(usual)[k] if v is None else v for k, v in given.items()})
    if (given.get("false_accept_rate") or 0) > tx.settings.false_accept_rate:
        raise SettingsError(
            "a source's false_accept_rate may only be stricter than the gallery's "
            f"{tx.settings.false_accept_rate:g}, not {rules.false_accept_rate:g}"
        )
    before = vars(old) | {
        "url": row and leases.unsealed(tx, row.url),
        "certificate": row and row.certificate,
    }
    after = before | settings | vars(rules)
    if row is None or after != before:
        leases.save(tx, schema.sources, name, after | sources.as_columns(rules))
        action = "add source" if row is None else "change source"
        leases.audit_change(tx, action, name, before, after)
        sightings.shorten_crops(tx, name, rules.stranger_minutes * 60)


def _describe(tx: Transaction, view: GalleryView, only: str | None = None) -> Iterator[Source]:
    rows = {row.name_key: row for row in leases.all_rows(tx, schema.sources)}
    devices = {key.name_key for key in access.all_keys(tx, scope="device")}
    seen = sources.last_sightings(tx)
    newest = {name_key(name): sighting for name, sighting in seen.items()}
    for key, name in sorted(_known_names(tx, seen).items()):
        if only in (None, key):
            row, last = rows.get(key), newest.get(key)
            yield Source(
                name=name,
                id=row and row.id,
                url=row and row.shown_url,
                **vars(view.rules(name, key in devices)),
                certificate=row and row.certificate,
                stored=row is not None,
                device_key=key in devices,
                version=row.version if row else 0,
                threshold=view.threshold(name, identify=True),
                verify_threshold=view.threshold(name, identify=False),
                last_seen=last and moment(last.seen_at),
                last_sighting=last and last.id,
                watcher=row and leases.holder(tx, row),
                state=row and sources.state_of(tx, row),
            )
