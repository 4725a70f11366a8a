"""Telling a repeat from something new, whichever server saw it first."""

import hashlib
from collections.abc import Mapping

from stillme.gallery import Gallery
from stillme.store import access


def digest(*parts: str | bytes) -> str:
    """Each part is hashed by itself, so that no two lists of parts run together alike."""
    encoded = (part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in encoded)).hexdigest()


def mark_new(
    gallery: Gallery, lifetimes: Mapping[str, float], unless: Mapping[str, float] | None = None
) -> bool:
    """Remember each digest for its number of seconds. False if all were remembered already.

    One of `unless` that is remembered makes it all a repeat; otherwise they are remembered too.
    """
    unless = unless or {}
    with gallery.store.write(durable=False) as tx:
        known = access.marked(tx, [*lifetimes, *unless])
        if known & unless.keys() or known >= lifetimes.keys():
            return False
        new = {mark: kept for mark, kept in lifetimes.items() if mark not in known}
        access.add_marks(tx, {**new, **unless})
    return True


def unmark(gallery: Gallery, mark: str) -> None:
    with gallery.store.write(durable=False) as tx:
        access.add_marks(tx, {mark: -1})
