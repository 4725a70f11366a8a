"""Whatever stops an operation, it is done whole or not at all, and an error means not at all.

The long runs: STILLME_TEST_KILLS=1000 with `-k "kill and sqlite"`, and STILLME_TEST_STAGES=all.
"""

import itertools
import os
import random
import time
from contextlib import nullcontext

import psycopg
import pytest

from stillme import Gallery, errors
from tests.support import crashes, operations
from tests.support.operations import OPERATIONS, state

KILLS_EACH = -(-int(os.environ.get("STILLME_TEST_KILLS", 1)) // len(OPERATIONS))
EVERY_STAGE = os.environ.get("STILLME_TEST_STAGES") == "all"
QUICK = {
    "sqlite": ("enroll", "update", "forget", "restore", "reembed", "set_source"),
    "postgres": ("identify", "merge"),
}
CASES = [
    (database, operation)
    for database, quick in QUICK.items()
    for operation in (OPERATIONS if KILLS_EACH > 1 or EVERY_STAGE else quick)
]
LOG_FRAME = 4096 + 24  # bytes that one page takes in SQLite's write-ahead log


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return operations.make_backup(tmp_path_factory.mktemp("base"))


@pytest.fixture
def fresh(base, request, database, operation):
    """`fresh()` is the same gallery each time, with an empty folder for what it writes."""

    def make():
        (folder := base / f"{len(list(base.iterdir()))}").mkdir()
        if database == "sqlite":
            location = f"{folder}.db"
        else:
            location = request.getfixturevalue("postgres").new_database()
        return operations.fill(location, base, operation), folder

    yield make
    for spent in base.glob("[0-9]*.db"):
        spent.write_bytes(b"")


def killed(location, operation, folder, *, last_write=None, delay=None):
    """Its writes and its seconds, if it had said that it was done."""
    context = crashes.processes()
    ours, theirs = context.Pipe(duplex=False)
    arguments = location, operation, folder, theirs, last_write
    (child := context.Process(target=operations.run_until_killed, args=arguments)).start()
    theirs.close()
    assert ours.recv() == "started"
    if delay is None:
        ours.poll(60)
    else:
        time.sleep(delay)
    child.kill()
    child.join()
    assert child.exitcode == -9
    try:
        return ours.recv()
    except EOFError:
        return None


@pytest.mark.parametrize(("database", "operation"), CASES)
def test_a_kill_leaves_all_or_nothing(fresh, operation):
    location, folder = fresh()
    before = state(location, folder)
    writes, seconds = killed(location, operation, folder)
    after, chance, now = state(location, folder), random.Random(operation), None
    assert after != before and not after["damage"]
    for kill in range(KILLS_EACH):
        if now != before:
            location, folder = fresh()
        # Counting writes reaches every step, and the clock reaches the inside of a commit.
        when = {"delay": chance.uniform(0, seconds)} if kill % 2 else {}
        when = when or {"last_write": chance.randint(1, writes)}
        done = killed(location, operation, folder, **when)
        now = state(location, folder)
        assert now in ([after] if done else [before, after]), when


def refuse_writes_from(gallery, first):
    """As PostgreSQL does when its disk is full."""
    numbers = itertools.count()

    def refuse():
        if next(numbers) >= first:
            raise psycopg.errors.DiskFull("could not extend file: No space left on device")

    operations.on_each_write(gallery, refuse)


@pytest.mark.parametrize(("database", "operation"), CASES)
def test_a_full_disk_is_an_error_only_if_nothing_changed(fresh, database, operation, caplog):
    location, folder = fresh()
    before = state(location, folder)
    with Gallery(location) as gallery:
        OPERATIONS[operation](gallery, folder)
    after, now, failures = state(location, folder), None, 0
    for stage in itertools.count() if EVERY_STAGE else (0, 3, 20):
        if now != before:
            location, folder = fresh()
        caplog.clear()
        with Gallery(location) as gallery:
            disk = crashes.room_for(stage * LOG_FRAME) if database == "sqlite" else nullcontext()
            if database == "postgres":
                refuse_writes_from(gallery, stage)
            try:
                with disk:
                    OPERATIONS[operation](gallery, folder)
                expected = after
            except errors.StorageError:
                expected, failures = before, failures + 1
        strained = expected is before or caplog.records
        now = state(location, folder)
        assert now == expected, stage
        if not strained:
            break
    assert failures or operation in ("backup", "export")  # whose files are not on that disk
