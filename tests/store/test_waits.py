"""One server of several on PostgreSQL freezes, or is slow."""

import os
import signal
import time

import psycopg
import pytest

from stillme import Gallery, errors
from stillme.server.api.monitoring import readiness
from stillme.store import postgres as backend
from tests.support import crashes


def freeze_while_updating(location):
    backend.FROZEN_AFTER = 1
    gallery = Gallery(location)
    with gallery._db.store.updating(), gallery._db.store.write():
        os.kill(os.getpid(), signal.SIGSTOP)


def test_a_frozen_server_loses_its_locks(postgres, crowd):
    with Gallery(location := postgres.new_database()) as gallery:
        frozen = crashes.processes().Process(target=freeze_while_updating, args=[location])
        frozen.start()
        try:
            with psycopg.connect(location, autocommit=True) as watcher:
                free = "SELECT 1 FROM stillme_gallery FOR UPDATE SKIP LOCKED"
                while frozen.is_alive() and watcher.execute(free).rowcount:
                    time.sleep(0.02)
            assert frozen.is_alive()
            crowd.enroll(gallery, "Ada")
            crowd.visit(gallery, "Ada")
            assert gallery.update().sightings == 1
        finally:
            frozen.kill()
            frozen.join()


def test_long_work_is_not_taken_for_a_freeze(postgres, monkeypatch):
    with Gallery(postgres.new_database()) as gallery:
        monkeypatch.setattr(backend, "FROZEN_AFTER", 1)
        with gallery._db.store.write() as tx:
            time.sleep(1.5)
            tx.header.last_person = 7
        assert gallery.add_person("Ada").id == 8


def test_a_blocked_writer_gives_up_and_the_server_is_not_ready(postgres, monkeypatch):
    with Gallery(location := postgres.new_database()) as gallery:
        for wait in ("LONGEST_WAIT", "BRIEF_WAIT"):
            monkeypatch.setattr(backend, wait, 0.1)
        with psycopg.connect(location) as other:
            other.execute("SELECT 1 FROM stillme_gallery FOR UPDATE")
            for blocked in (lambda: readiness(gallery), lambda: gallery.add_person("Ada")):
                with pytest.raises(errors.StorageError, match="locked for too long"):
                    blocked()
        assert (readiness(gallery).status, gallery.people()) == ("ok", [])
