"""Keys and logins. The database holds only their digests."""

import hashlib
import hmac
import secrets
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

from stillme.errors import ConflictError, InputError, NotFoundError, StorageError
from stillme.records.keys import FAILURES_PER_HOUR, LOGIN_SECONDS, Key, Scope
from stillme.records.text import clean_name, name_key
from stillme.store import Store, Transaction, access, audit
from stillme.store.transaction import moment

_FIRST_KEY, _OWN_KEY = "first admin", "STILLME_API_KEY"
_RECORDED_EVERY = 3600  # seconds, so that a thief cannot fill the audit log
_USE_NOTED_EVERY = 300  # seconds
_TRUSTED_FOR = 0.1  # seconds after a key was looked up, which spares a busy client's other requests


class Keyring:
    def __init__(self, store: Store, admin_key: str | None = None) -> None:
        self._store = store
        self._lately: dict[str, tuple[Key, float]] = {}
        self._admin = None
        if admin_key and admin_key.strip():
            self._admin = Key(_OWN_KEY, "admin", digest=_digest(admin_key))

    def create(
        self,
        name: str,
        scope: Scope,
        *,
        may_vouch: bool = False,
        failures_per_hour: int = FAILURES_PER_HOUR,
    ) -> tuple[Key, str]:
        """The key and its secret, which cannot be had again."""
        key = _checked(Key(clean_name(name), scope, may_vouch, failures_per_hour))
        if name_key(key.name) == name_key(_OWN_KEY):  # or the audit log could not tell them apart
            raise ConflictError(f"the name {_OWN_KEY} is kept for the server's own key")
        with self._store.write() as tx:
            return _add(tx, key)

    def change(
        self, name: str, *, may_vouch: bool | None = None, failures_per_hour: int | None = None
    ) -> Key:
        """Giving a limit also forgives the failures so far."""
        changes: dict[str, Any] = {} if may_vouch is None else {"may_vouch": may_vouch}
        if failures_per_hour is not None:
            changes |= {"failures_per_hour": failures_per_hour, "forgiven_at": 0.0}
        with self._store.write() as tx:
            for row in access.all_keys(tx, name_key=name_key(clean_name(name))):
                key = _checked(replace(_key(row), **changes))
                if changes:
                    access.change_key(tx, row.name_key, **changes)
                return key
        raise NotFoundError(f"there is no key named {name}")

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
        key = self.check_from_memory(secret) or self._find(_digest(secret))
        if key is not None and key is not self._admin:
            self._note_use(key)
        return key

    def check_from_memory(self, secret: str) -> Key | None:
        """Never blocks. None means only that `check` must be asked."""
        digest = _digest(secret)
        if self._admin is not None and hmac.compare_digest(digest, self._admin.digest):
            return self._admin
        key, until = self._lately.get(digest, (None, 0.0))
        # A key that must wait is read again, as its limit may just have been raised.
        return key if key and time.monotonic() < until and not key.wait else None

    def refreshed(self, key: Key) -> Key | None:
        """The key as it stands now."""
        return key if key is self._admin else self._find(key.digest)

    def count_failures(self, key: Key, count: float) -> None:
        """A negative count forgives. The audit log says when they begin to tell."""
        if not count:
            return
        with self._store.write(durable=False) as tx:
            access.charge(tx, key.digest, count * 3600 / key.failures_per_hour)
        if (now := self.refreshed(key)) and now.share_of_rate < 1:
            action = "throttle key" if now.wait else "tighten key"
            with self._store.write(durable=False) as tx:
                if access.mark_new(tx, {_digest(action + key.digest): _RECORDED_EVERY}, {}):
                    audit.add(tx, action, key.name, after={"failures": round(now.debt, 1)})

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

    def _note_use(self, key: Key) -> None:
        if not key.last_used_at or time.time() - key.last_used_at.timestamp() > _USE_NOTED_EVERY:
            with suppress(StorageError), self._store.write(durable=False) as tx:
                access.touch_key(tx, key.digest)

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


def _checked(key: Key) -> Key:
    if key.scope not in get_args(Scope):
        raise InputError(f"the scope must be admin, enrol, read or device, not {key.scope!r}")
    if key.may_vouch and key.scope != "device":
        raise InputError("only a device key vouches; an admin key confirms")
    if not 1 <= key.failures_per_hour <= 1_000_000:
        raise InputError(f"failures an hour must be 1 to 1,000,000, not {key.failures_per_hour}")
    return key


def _add(tx: Transaction, key: Key) -> tuple[Key, str]:
    if access.all_keys(tx, name_key=name_key(key.name)):
        raise ConflictError(f"there is already a key named {key.name}")
    secret = str(uuid.uuid4())  # the shape that CompreFace's clients expect
    made = {"digest": _digest(secret), "salt": secrets.token_hex(32), "created_at": time.time()}
    access.add_key(tx, vars(key) | made | {"name_key": name_key(key.name)})
    return _key(access.find_key(tx, _digest(secret))), secret


def _key(row: Any) -> Key:
    rights = row.name, row.scope, row.may_vouch, row.failures_per_hour
    used = row.last_used_at and moment(row.last_used_at)
    return Key(*rights, moment(row.created_at), row.salt, row.digest, row.forgiven_at, used)
