import sqlite3
from contextlib import closing
from uuid import UUID

import pytest

from stillme import Gallery
from stillme.errors import ConflictError, InputError, NotFoundError
from stillme.gallery import keyring as keyring_module
from stillme.records.keys import FAILURES_AT_ONCE


def test_a_key_works_on_every_server_until_it_is_revoked_with_its_logins(gallery, location):
    key, secret = gallery.keyring().create(" Office ", "admin")
    assert (key.name, UUID(secret).version) == ("Office", 4)
    with Gallery(location) as elsewhere:
        other = elsewhere.keyring()
        token = other.log_in(secret)
        assert other.check(secret) == gallery.keyring().check_login(token) == key
        assert other.check(token) is other.check_login(secret) is other.check("\ud800") is None
        gallery.keyring().revoke("office")
        assert other.check(secret) is other.check_login(token) is None
        with pytest.raises(NotFoundError):
            other.revoke("office")


def test_failures_add_up_and_marks_lapse(gallery):
    keyring = gallery.keyring()
    key, _ = keyring.create("door", "device", failures_per_hour=1)
    keyring.count_failures(key, FAILURES_AT_ONCE - 1)
    assert keyring.refreshed(key).wait == 0
    keyring.count_failures(key, 2)
    assert keyring.refreshed(key).wait > 3600
    marks = [{"a": 600}, {"a": 600}, {"a": 600, "b": -1}, {"b": 600}, {"b": 600}]
    assert [gallery.mark_new(each) for each in marks] == [True, False, True, True, False]


@pytest.fixture
def plain(tmp_path):
    with Gallery(tmp_path / "gallery.db") as gallery:
        yield gallery


def test_the_database_holds_no_secret(plain, tmp_path):
    keyring = plain.keyring("from the environment")
    _, secret = keyring.create("office", "admin")
    secrets = [secret, keyring.log_in(secret), keyring.log_in("from the environment")]
    with closing(sqlite3.connect(tmp_path / "gallery.db")) as database:
        dump = "\n".join(database.iterdump())
    assert "office" in dump
    assert not [each for each in (*secrets, "from the environment") if each in dump]


def test_a_login_ends_on_logging_out_on_expiry_and_when_the_variable_changes(plain, monkeypatch):
    keyring = plain.keyring("first")
    token = keyring.log_in("first")
    assert keyring.check_login(token).scope == "admin"
    assert plain.keyring("second").check_login(token) is plain.keyring().check_login(token) is None
    keyring.log_out(token)
    assert keyring.check_login(token) is None
    monkeypatch.setattr(keyring_module, "LOGIN_SECONDS", -1)
    assert keyring.check_login(keyring.log_in("first")) is None


def test_only_an_admin_key_logs_in_and_a_blank_one_is_no_key(plain):
    keyring = plain.keyring("  ")
    secrets = ["", "  ", keyring.create("a", "enrol")[1], keyring.create("b", "device")[1]]
    assert [keyring.log_in(secret) for secret in secrets] == [None] * 4


def test_a_first_key_is_made_only_when_there_is_no_admin_key(plain):
    assert plain.keyring("given").first_admin_key() is None
    keyring = plain.keyring()
    assert keyring.check(keyring.first_admin_key()).scope == "admin"
    assert keyring.first_admin_key() is None


@pytest.mark.parametrize(
    ("name", "scope", "options", "error"),
    [
        ("DOOR", "device", {}, ConflictError),
        (" ", "device", {}, InputError),
        ("new", "root", {}, InputError),
        ("new", "enrol", {"may_vouch": True}, InputError),
        ("new", "device", {"failures_per_hour": 0}, InputError),
    ],
)
def test_bad_keys_are_refused(plain, name, scope, options, error):
    keyring = plain.keyring()
    keyring.create("door", "device")
    with pytest.raises(error):
        keyring.create(name, scope, **options)
    assert len(keyring.keys()) == 1


def test_a_raised_limit_ends_a_wait_at_once_on_every_server(plain, monkeypatch):
    monkeypatch.setattr(keyring_module, "_TRUSTED_FOR", 3600)
    serving = plain.keyring()
    key, secret = serving.create("door", "device")
    serving.count_failures(key, 2 * FAILURES_AT_ONCE)
    assert serving.check(secret).wait
    plain.keyring().change("door", failures_per_hour=600)
    assert not serving.check(secret).wait
