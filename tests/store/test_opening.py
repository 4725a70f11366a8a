import sqlite3
from contextlib import closing

import pytest

from stillme import Gallery, errors
from tests.support import crashes


def other_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE people (name)")


def newer_gallery(path):
    Gallery(path).close()
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE stillme_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("name,photo\n" * 99), "not a stillme gallery"),
        (lambda path: path.write_text("x"), "not a stillme gallery"),
        (other_database, "not a stillme gallery"),
        (newer_gallery, "newer stillme"),
    ],
)
def test_a_foreign_file_is_refused_and_left_untouched(tmp_path, make, cause):
    make(path := tmp_path / "file")
    before = path.read_bytes(), path.stat().st_mode
    with pytest.raises(errors.StorageError, match=cause):
        Gallery(path)
    assert (path.read_bytes(), path.stat().st_mode) == before
    assert list(tmp_path.iterdir()) == [path]


def test_files_are_the_owners_alone_whatever_the_path(tmp_path, crowd):
    with Gallery(tmp_path / "new ? 相册 %20" / "a#b.db") as gallery:
        crowd.enroll(gallery, "Ada")
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("*/*")}
    assert modes == dict.fromkeys(["a#b.db", "a#b.db-wal", "a#b.db-shm"], 0o600)
    with pytest.raises(errors.StorageError, match="closed"):
        gallery.people()


def test_nothing_is_created_unless_asked(location):
    for _ in range(2):
        with pytest.raises(errors.NotFoundError, match="no gallery"):
            Gallery(location, create=False)


def test_a_password_stays_out_of_errors(postgres):
    with pytest.raises(errors.StorageError, match="does not exist") as refusal:
        Gallery(f"postgresql://stillme:hunter2@127.0.0.1:{postgres.port}/nonesuch")
    assert "hunter2" not in str(refusal.value)


def test_writers_in_several_processes_wait_their_turn(location):
    with crashes.processes().Pool(3) as pool:
        taken = pool.starmap(crashes.share_the_work, [(location, f"w{n}") for n in range(3)])
    with Gallery(location) as gallery:
        assert len(gallery.names) == 30
        assert (sum(taken), gallery.pending) == (30, 0)
