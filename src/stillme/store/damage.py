"""Recognising corruption, and skipping damaged rows with a warning."""

import logging
import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

from stillme.records import Floats
from stillme.store.codec import ADVICE
from stillme.store.transaction import Transaction

log = logging.getLogger("stillme")
_POSTGRES_CORRUPTION = ("XX001", "XX002")


def in_sqlite_page(error: BaseException) -> bool:
    code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0)
    return code & 0xFF == sqlite3.SQLITE_CORRUPT


def is_corruption(error: BaseException) -> bool:
    state = getattr(getattr(error, "orig", error), "sqlstate", None)
    return in_sqlite_page(error) or state in _POSTGRES_CORRUPTION


def warn(tx: Transaction, what: str) -> None:
    _warn_once(tx.header.uid, what)


@lru_cache(maxsize=1000)
def _warn_once(gallery: str, what: str) -> None:
    log.warning("%s is damaged, and is left out: %s", what, ADVICE)


def sound_rows(tx: Transaction, noun: str, rows: Sequence[Any]) -> tuple[Sequence[Any], Floats]:
    """Of rows that begin with a vector and an id, those that are sound, and their vectors."""
    vectors, sound = tx.codec.unpack([row[0] for row in rows], tx.header.length)
    if len(vectors) == len(rows):
        return rows, vectors
    for row in compress(rows, ~sound):
        warn(tx, f"{noun} {row[1]}")
    return list(compress(rows, sound)), vectors


def sound_crop(tx: Transaction, noun: str, id_: int, stored: bytes | None) -> bytes | None:
    crop = stored and tx.codec.sound(stored)
    if stored and crop is None:
        warn(tx, f"the picture of {noun} {id_}")
    return crop
