"""Digests by which `Gallery.mark_new` tells a repeated request from a new one."""

import hashlib


def digest(*parts: str | bytes) -> str:
    """Each part is hashed by itself, so that no two lists of parts run together alike."""
    encoded = (part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in encoded)).hexdigest()
