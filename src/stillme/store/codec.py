"""The one way in and out of the database for vectors, crops and arrays."""

import hashlib
import os
from collections.abc import Iterable

import numpy as np

from stillme.errors import EncryptionKeyError, StorageError
from stillme.records import Floats

_SALT, _NONCE = 16, 12  # bytes
_PROOF = b"stillme"


class Codec:
    """Stores bytes as they are."""

    lock = ""  # what the header keeps, to tell the right key from a wrong one

    def seal(self, plain: bytes) -> bytes:
        return plain

    def unseal(self, stored: bytes) -> bytes:
        return stored

    def pack(self, vector: Floats) -> bytes:
        return self.seal(vector.astype("<f4", copy=False).tobytes())

    def unpack(self, stored: Iterable[bytes], length: int | None) -> Floats:
        joined = bytearray().join(map(self.unseal, stored) if self.lock else stored)
        return np.frombuffer(joined, "<f4").reshape(-1, length or 1)


class _Encrypting(Codec):
    """AES-256-GCM with a new nonce for each value, under a key stretched by scrypt."""

    def __init__(self, key: str, salt: bytes) -> None:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        secret = hashlib.scrypt(os.fsencode(key), salt=salt, n=2**15, r=8, p=1, maxmem=2**26)
        self._cipher, self._damaged = AESGCM(secret[:32]), InvalidTag
        self.lock = (salt + self.seal(_PROOF)).hex()

    def seal(self, plain: bytes) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, plain, None)

    def unseal(self, stored: bytes) -> bytes:
        try:
            return self._cipher.decrypt(stored[:_NONCE], stored[_NONCE:], None)
        except self._damaged:
            raise StorageError("an encrypted value in the gallery is damaged") from None


def new_codec(key: str) -> Codec:
    return _Encrypting(key, os.urandom(_SALT)) if key else Codec()


def open_codec(key: str, lock: str) -> Codec:
    """The codec of a gallery whose header holds `lock`."""
    if key and not lock:
        raise EncryptionKeyError(
            "a key was given, but this gallery is not encrypted: "
            "run `stillme encrypt` to encrypt it, or unset STILLME_KEY"
        )
    if not lock:
        return Codec()
    if not key:
        raise EncryptionKeyError("this gallery is encrypted: set STILLME_KEY to its key")
    stored = bytes.fromhex(lock)
    codec = _Encrypting(key, stored[:_SALT])
    try:
        codec.unseal(stored[_SALT:])
    except StorageError:
        raise EncryptionKeyError("wrong key: STILLME_KEY is not this gallery's key") from None
    codec.lock = lock
    return codec
