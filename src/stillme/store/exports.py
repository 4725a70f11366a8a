"""The export format: a ZIP file of JSON Lines, described in docs/export-format.md."""

import base64
import json
import lzma
import math
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import numpy as np
from sqlalchemy import Column, Select, Table, select

from stillme.errors import InputError, StillmeError
from stillme.store import people, schema, sightings, states
from stillme.store.copying import pages
from stillme.store.files import File
from stillme.store.transaction import Header, Transaction

FORMAT, VERSION = "stillme-export", 3
TABLES = (
    *(schema.people, schema.faces, schema.crops, schema.sightings),
    *(schema.events, schema.updates, schema.steps, schema.earlier_reviews, schema.arrays),
)
_ADDED_TO = (schema.sources, schema.audit, schema.erasures)  # an import keeps what these hold
_SINCE_VERSION = {schema.earlier_reviews: 2} | dict.fromkeys(_ADDED_TO, 3)
# These belong to the file, not to the gallery.
_PRIVATE = ("lock", "stamp", "scrub_after", "scrubbed_at", "backup_at", "profiled_revision")
_OF_THE_CAMERA = ("url", "shown_url", "holder", "held_until", "connected", "last_frame", "error")
_DEFAULTS = people.USUAL_TERMS | {"search_key": ""}
_MALFORMED = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError),
    *(RuntimeError, KeyError, TypeError, ValueError, OverflowError),
)
_LONGEST_LINE = 2**27  # bytes


def write(tx: Transaction, target: IO[bytes], person: int | None) -> None:
    header = {name: value for name, value in vars(tx.header).items() if name not in _PRIVATE}
    header["settings"] = json.loads(tx.header.settings)
    header |= {slot: json.loads(header[slot]) if person is None else {} for slot in states.SLOTS}
    manifest = {"format": FORMAT, "version": VERSION, "whole": person is None, "gallery": header}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, True, 1) as file:
        file.writestr("manifest.json", json.dumps(manifest, indent=2))
        for table, query in _queries(person):
            with file.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                for rows in pages(tx, query.order_by(*table.primary_key)):
                    plain = (_as_json(tx, table, dict(row), person) for row in rows)
                    lines.write("".join(json.dumps(row) + "\n" for row in plain).encode())


def _queries(person: int | None) -> list[tuple[Table, Select[Any]]]:
    if person is None:
        settings = (column for column in schema.sources.c if column.name not in _OF_THE_CAMERA)
        whole = {table: select(table) for table in (*TABLES, *_ADDED_TO)}
        return list((whole | {schema.sources: select(*settings)}).items())
    # Faces that were rejected for them may be other people's.
    theirs = (schema.faces.c.person_id == person) & (schema.faces.c.standing >= 0)
    confirmed = schema.sightings.c.confirmed_id == person
    conditions = {
        schema.people: schema.people.c.id == person,
        schema.faces: theirs,
        schema.crops: schema.crops.c.id.in_(select(schema.faces.c.id).where(theirs)),
        schema.sightings: sightings.SUBJECT.in_([person]) & (sightings.UPHELD | confirmed),
        schema.events: schema.events.c.person_id == person,
        schema.audit: schema.audit.c.person_id == person,
    }
    return [(table, select(table).where(condition)) for table, condition in conditions.items()]


def _as_json(tx: Transaction, table: Table, row: dict[str, Any], person: int | None) -> Any:
    for name in row.keys() & schema.sealed_columns(table):
        row[name] = row[name] and base64.b64encode(tx.codec.unseal(row[name])).decode()
    if not math.isfinite(row.get("threshold", 0)):
        row["threshold"] = str(row["threshold"])
    if person is not None and table is schema.sightings:
        row |= {link: None for link in people.SIGHTING_LINKS if row[link] != person}
    return row


@dataclass(frozen=True)
class Export:
    header: Header
    whole: bool
    _version: int
    _file: zipfile.ZipFile

    def rows(self, tx: Transaction, table: Table) -> Iterator[list[dict[str, Any]]]:
        """Batches of checked rows, ready to insert."""
        if self._version < _SINCE_VERSION.get(table, 1):
            return
        with self._file.open(f"{table.name}.jsonl") as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
            while batch := [_DEFAULTS | json.loads(line) for line in islice(lines, 500)]:
                yield [{c.name: self._value(tx, c, row) for c in table.c} for row in batch]

    def _value(self, tx: Transaction, column: Column[Any], row: dict[str, Any]) -> Any:
        # Every column that came after version 1 may be null, or has a default.
        value: Any = row.get(column.name) if column.nullable else row[column.name]
        if value is None and column.nullable:
            return None
        if not column.info.get("sealed"):
            return column.type.python_type(value)
        plain = base64.b64decode(value, validate=True)
        if column.name == "vector":
            vector = np.frombuffer(plain, "<f4")
            if len(vector) != self.header.length or not abs(vector @ vector - 1) < 0.01:
                raise ValueError(f"a vector is not {self.header.length} values of length 1")
        return tx.codec.seal(plain)


def label(source: File) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the upload"


@contextmanager
def read(source: File) -> Iterator[Export]:
    """Whatever is wrong with the file, at any point in reading it, is an InputError."""
    path = label(source)
    try:
        with zipfile.ZipFile(source) as file:
            manifest = json.loads(file.read("manifest.json"))
            if manifest["format"] != FORMAT or manifest["version"] not in range(1, VERSION + 1):
                raise InputError(
                    f"{path} is {manifest['format']} version {manifest['version']}; "
                    f"this stillme reads {FORMAT} up to version {VERSION}"
                )
            stored = {"calibration": {}} | manifest["gallery"]
            texts = {name: json.dumps(stored[name]) for name in ("settings", *states.SLOTS)}
            yield Export(
                Header(**stored | texts), bool(manifest["whole"]), manifest["version"], file
            )
    except StillmeError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except _MALFORMED as error:
        raise InputError(f"{path} is not a whole stillme export: {error}") from None
