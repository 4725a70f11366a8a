"""Keys and logins. The database holds only their digests."""

import hashlib
import hmac
import secrets
import time
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from stillme.errors import ConflictError, InputError, NotFoundError
from stillme.gallery import Gallery
from stillme.records.text import clean_name, name_key
from stillme.store import Transaction, access
from stillme.store.transaction import moment

Scope = Literal["admin", "enrol", "device"]
LOGIN_SECONDS = 12 * 3600
FAILURES_PER_HOUR = 120
FAILURES_AT_ONCE = 10
_FIRST_KEY = "first admin"
_TRUSTED_FOR = 0.1  # seconds after a key was looked up, which spares a busy client's other requests


@dataclass(frozen=True)
class Key:
    """What a key may do. Its name is also the source of the sightings that a device sends."""

    name: str
    scope: Scope
    may_vouch: bool = False
    failures_per_hour: int = FAILURES_PER_HOUR
    created_at: datetime | None = None  # None for STILLME_API_KEY, which is not stored
    salt: str = field(default="", repr=False)
    digest: str = field(default="", repr=False)
    forgiven_at: float = field(default=0.0, repr=False)

    @property
    def wait(self) -> float:
        """Seconds until a device that failed too often may try again."""
        allowance = (FAILURES_AT_ONCE - 1) * 3600 / self.failures_per_hour
        return max(0.0, self.forgiven_at - allowance - time.time())


class Keyring:
    def __init__(self, gallery: Gallery, admin_key: str | None = None) -> None:
        self._store = gallery.store
        self._lately: dict[str, tuple[Key, float]] = {}
        self._admin = None
        if admin_key and admin_key.strip():
            self._admin = Key("STILLME_API_KEY", "admin", digest=_digest(admin_key))

    def create(
        self,
        name: str,
        scope: Scope,
        *,
        may_vouch: bool = False,
        failures_per_hour: int = FAILURES_PER_HOUR,
    ) -> tuple[Key, str]:
        """The key and its secret, which cannot be had again."""
        if scope not in get_args(Scope):
            raise InputError(f"the scope must be admin, enrol or device, not {scope!r}")
        if may_vouch and scope != "device":
            raise InputError("only a device key vouches; an admin key confirms")
        if not 1 <= failures_per_hour <= 1_000_000:
            raise InputError(f"failures an hour must be 1 to 1,000,000, not {failures_per_hour}")
        with self._store.write() as tx:
            return _add(tx, Key(clean_name(name), scope, may_vouch, failures_per_hour))

    def first_admin_key(self) -> str | None:
        """The secret of a new admin key, if there is no admin key at all."""
        if self._admin is not None:
            return None
        with self._store.write() as tx:
            if access.all_keys(tx, scope="admin"):
                return None
            return _add(tx, Key(_FIRST_KEY, "admin"))[1]

    def keys(self) -> list[Key]:
        with self._store.read() as tx:
            return [_key(row) for row in access.all_keys(tx)]

    def revoke(self, name: str) -> None:
        """Once this returns, no server admits the key or its logins."""
        with self._store.write() as tx:
            if not access.remove_key(tx, name_key(clean_name(name))):
                raise NotFoundError(f"there is no key named {name}")
        time.sleep(_TRUSTED_FOR)

    def check(self, secret: str) -> Key | None:
        return self.check_from_memory(secret) or self._find(_digest(secret))

    def check_from_memory(self, secret: str) -> Key | None:
        """Never blocks. None means only that `check` must be asked."""
        digest = _digest(secret)
        if self._admin is not None and hmac.compare_digest(digest, self._admin.digest):
            return self._admin
        key, until = self._lately.get(digest, (None, 0.0))
        return key if time.monotonic() < until else None

    def refreshed(self, key: Key) -> Key | None:
        """A stored key as it stands now."""
        return self._find(key.digest)

    def count_failures(self, key: Key, count: int) -> None:
        with self._store.write(durable=False) as tx:
            access.charge(tx, key.digest, count * 3600 / key.failures_per_hour)

    def log_in(self, secret: str) -> str | None:
        """A token for a cookie, if the secret is an admin key's."""
        key, token = self.check(secret), secrets.token_urlsafe(32)
        if key is None or key.scope != "admin":
            return None
        with self._store.write() as tx:
            if key is self._admin:
                access.add_login(tx, self._login_digests(token)[1], None, LOGIN_SECONDS)
            elif access.find_key(tx, key.digest):
                access.add_login(tx, _digest(token), key.digest, LOGIN_SECONDS)
        return token

    def check_login(self, token: str) -> Key | None:
        with self._store.read() as tx:
            if (login := access.find_login(tx, self._login_digests(token))) is None:
                return None
            return self._admin if login.key is None else _key(access.find_key(tx, login.key))

    def log_out(self, token: str) -> None:
        with self._store.write() as tx:
            access.remove_logins(tx, self._login_digests(token))

    def _login_digests(self, token: str) -> list[str]:
        """A login by STILLME_API_KEY is bound to its value, so that changing it ends the login."""
        if self._admin is None:
            return [_digest(token)]
        return [
            _digest(token),
            hmac.new(self._admin.digest.encode(), _bytes(token), "sha256").hexdigest(),
        ]

    def _find(self, digest: str) -> Key | None:
        until = time.monotonic() + _TRUSTED_FOR
        with self._store.read() as tx:
            if (row := access.find_key(tx, digest)) is None:
                return None
        self._lately[digest] = (key := _key(row)), until
        return key


def _bytes(secret: str) -> bytes:
    return secret.strip().encode(errors="replace")


def _digest(secret: str) -> str:
    """Stored secrets are 122 random bits or more, so a slow hash would add nothing."""
    return hashlib.sha256(_bytes(secret)).hexdigest()


def _add(tx: Transaction, key: Key) -> tuple[Key, str]:
    if access.all_keys(tx, name_key=name_key(key.name)):
        raise ConflictError(f"there is already a key named {key.name}")
    secret = str(uuid.uuid4())  # the shape that CompreFace's clients expect
    made = {"digest": _digest(secret), "salt": secrets.token_hex(32), "created_at": time.time()}
    access.add_key(tx, vars(key) | made | {"name_key": name_key(key.name)})
    return _key(access.find_key(tx, _digest(secret))), secret


def _key(row: Any) -> Key:
    rights = row.name, row.scope, row.may_vouch, row.failures_per_hour
    return Key(*rights, moment(row.created_at), row.salt, row.digest, row.forgiven_at)
