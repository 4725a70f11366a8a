"""An error means that nothing changed, wherever the disk fills."""

import shutil

import psycopg
import pytest
from sqlalchemy import func, select

from stillme import Gallery, errors
from tests.support.command import run
from tests.support.crashes import room_for


def state(path):
    try:
        with Gallery(path, key="") as gallery:
            return gallery.names, len(gallery.sightings()), gallery.settings
    except errors.EncryptionKeyError:
        return "encrypted"


@pytest.mark.parametrize(
    "command", ["encrypt", "forget p0 --yes", "purge --yes", "config keep_crops off"]
)
def test_the_exit_code_says_whether_it_was_done(tmp_path, crowd, monkeypatch, caplog, command):
    monkeypatch.setenv("STILLME_NEW_KEY", "secret")
    with Gallery(original := tmp_path / "g.db") as gallery:
        crowd.enroll(gallery, *(f"p{n}" for n in range(20)))
        crowd.visit(gallery, "p0", "p1", times=5)
    before, size, outcomes = state(original), original.stat().st_size, set()
    for share in (0.15, 0.6, 0.9, 1.1, 4):
        path = shutil.copy(original, tmp_path / f"{share}.db")
        caplog.clear()
        with room_for(int(size * share)):
            ran = run(*command.split(), "-g", path, code=None)
        assert (ran.code == 0) == (state(path) != before), ran
        outcomes.add((ran.code, "still in the gallery's files" in caplog.text + ran.err))
    assert outcomes == {(2, False), (0, True), (0, False)}


def test_erased_data_is_cleared_once_there_is_room(tmp_path, crowd):
    with Gallery(path := tmp_path / "g.db") as gallery:
        crowd.enroll(gallery, "Zebedee", *(f"p{n}" for n in range(40)))
    with room_for(path.stat().st_size * 2 // 3), Gallery(path) as gallery:
        gallery.forget("Zebedee")
    with Gallery(path):
        assert not [file for file in tmp_path.iterdir() if b"Zebedee" in file.read_bytes()]


def test_a_connection_lost_at_the_commit_is_not_called_a_failure(postgres):
    location = postgres.new_database()
    with (
        Gallery(location) as gallery,
        psycopg.connect(location, autocommit=True) as admin,
        pytest.raises(errors.UnknownOutcomeError, match="may or may not"),
        gallery._db.store.write() as tx,
    ):
        own = tx.run(select(func.pg_backend_pid())).scalar()
        tx.connection.connection.driver_connection.commit = lambda: (
            admin.execute("SELECT pg_terminate_backend(%s, 5000)", [own]),
            tx.connection.connection.driver_connection.execute("COMMIT"),
        )
