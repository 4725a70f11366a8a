"""The one way in and out of the database for vectors, crops, arrays and secrets."""

import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from stillme.errors import DamageError, EncryptionKeyError
from stillme.records import Floats, Mask

_SALT, _NONCE, _CHECKSUM = 16, 12, 4  # bytes
_SOUND = 0x2144DF1C  # the CRC-32 of any bytes followed by their own
_PROOF = b"stillme"
ADVICE = "`stillme check` says what is damaged, and what can be done"


class Codec:
    """Stores bytes as they are, with a checksum."""

    lock = ""  # what the header keeps, to tell the right key from a wrong one

    def seal(self, plain: bytes) -> bytes:
        return plain + zlib.crc32(plain).to_bytes(_CHECKSUM, "little")

    def sound(self, stored: bytes) -> bytes | None:
        """What was sealed, or None if it is damaged."""
        with suppress(TypeError):  # damage can turn a value of SQLite's into text
            if zlib.crc32(stored) == _SOUND:
                return stored[:-_CHECKSUM]
        return None

    def unseal(self, stored: bytes) -> bytes:
        if (plain := self.sound(stored)) is None:
            raise DamageError(f"a value in the gallery is damaged: {ADVICE}")
        return plain

    def pack(self, vector: Floats) -> bytes:
        return self.seal(vector.astype("<f4", copy=False).tobytes())

    def unpack(self, stored: Sequence[bytes], length: int | None) -> tuple[Floats, Mask]:
        """The vectors that are sound, and which those are."""
        length = length or 1
        with suppress(TypeError, ValueError):  # with no step in Python for each, as there are many
            if not self.lock and set(map(zlib.crc32, stored)) <= {_SOUND}:
                table = np.frombuffer(b"".join(stored), "<f4").reshape(len(stored), length + 1)
                return table[:, :-1].copy(), np.ones(len(stored), bool)
        plain = [self.sound(each) or b"" for each in stored]
        sound = np.array([len(each) == 4 * length for each in plain], bool)
        joined = bytearray().join(compress(plain, sound))
        return np.frombuffer(joined, "<f4").reshape(-1, length), sound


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

    def sound(self, stored: bytes) -> bytes | None:
        try:
            return self._cipher.decrypt(stored[:_NONCE], stored[_NONCE:], None)
        except self._damaged, TypeError, ValueError:
            return None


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
    if codec.sound(stored[_SALT:]) is None:
        raise EncryptionKeyError("wrong key: STILLME_KEY is not this gallery's key")
    codec.lock = lock
    return codec
