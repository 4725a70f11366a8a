"""Kills of a process that has been at work for a while, and of one that upgrades the format."""

import contextlib
import os
import random
import time

import pytest

from stillme import Gallery
from stillme.store import migrations
from tests.support import crashes

KILLS_EACH = max(2, int(os.environ.get("STILLME_TEST_KILLS", 0)) // 40)


def with_regulars(path, crowd):
    with Gallery(path) as gallery:
        crowd.enroll(gallery, *crashes.REGULARS)
    return path


def kill_during(location, operation, folder, delay):
    """Returns what the child had acknowledged."""
    context = crashes.processes()
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(
        target=crashes.work_until_killed, args=(location, operation, folder, theirs)
    )
    child.start()
    theirs.close()
    acknowledged = ours.recv()
    time.sleep(delay)
    child.kill()
    child.join()
    assert child.exitcode == -9
    with contextlib.suppress(EOFError):
        while True:
            acknowledged += ours.recv()
    return acknowledged


@pytest.mark.parametrize("operation", crashes.WORK)
def test_a_kill_loses_nothing(location, tmp_path, crowd, operation):
    with_regulars(location, crowd)
    chance, acknowledged = random.Random(operation), []
    for kill in range(KILLS_EACH):
        (folder := tmp_path / f"run{kill}").mkdir()
        acknowledged += kill_during(location, operation, folder, chance.uniform(0, 0.15))
        with Gallery(location) as gallery:
            crashes.check_whole(gallery, acknowledged)


def test_a_kill_during_a_migration_leaves_one_format_or_the_other(tmp_path, crowd, monkeypatch):
    chance, newer = random.Random(0), crashes.newer_migrations(tmp_path / "migrations")
    for kill in range(KILLS_EACH):
        path = with_regulars(tmp_path / f"{kill}.db", crowd)
        kill_during(path, "migrate", tmp_path, chance.uniform(0, 0.2))
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "FOLDER", newer)
            with Gallery(path) as gallery, gallery._db.store.read() as tx:
                assert migrations.stored_version(tx.connection, "") == "9000"
                crashes.check_whole(gallery, crashes.REGULARS)
