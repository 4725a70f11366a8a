import sqlite3
from contextlib import closing

from tests.support.command import records, refusal, run


def test_check_names_damage_and_restore_mends_it(place, vector):
    for name in ("Ada", "Bo"):
        run("enroll", name, vector(name))
    run("backup", "copy.db")
    run("forget", "Bo", "--yes")
    assert "Nothing is damaged" in run("check").err
    with closing(sqlite3.connect(place)) as raw, raw:
        raw.execute("UPDATE faces SET vector = zeroblob(516)")
    assert [line["owner"] for line in records("check", code=2)] == ["Ada"]
    assert "--yes" in refusal("restore", "copy.db")
    assert records("restore", "copy.db", "--yes")[0]["forgotten"] == 1
    run("verify", "Ada", vector("Ada"))
    assert records("restore", "copy.db", "-g", "new.db", "--replacing", place)[0]["people"] == 1
    assert "is a backup" in run("status", "-g", "copy.db").err


def test_a_bad_backup_creates_no_gallery(place):
    assert "missing.db" in refusal("restore", "missing.db")
    assert not place.exists()
