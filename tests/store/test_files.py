"""Whenever a backup or export is killed, no file of it is left."""

import os
import shutil
import sys
import tempfile

import pytest
from sqlalchemy import event

from stillme import Gallery
from stillme.server.api import custody


@pytest.fixture
def source(crowd, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Gallery(":memory:") as gallery:
        crowd.enroll(gallery, "Ada", "Bo")
        yield gallery


@pytest.mark.skipif(sys.platform == "win32", reason="an open file keeps its name")
@pytest.mark.parametrize("way", ["backup", "export"])
@pytest.mark.parametrize("served", [False, True])
def test_nothing_has_a_name_while_it_is_written(source, tmp_path, way, served):
    left = []  # by a kill at each query
    with source._db.store.read() as tx:
        engine = tx.connection.engine
    event.listen(engine, "before_cursor_execute", lambda *_: left.extend(tmp_path.rglob("*")))
    if served:
        response = getattr(custody, way)(source)
        assert response.status_code == 200
    else:
        getattr(source, way)(tmp_path / "copy")
    assert left == []
    assert [path.name for path in tmp_path.iterdir()] == ([] if served else ["copy"])


@pytest.mark.parametrize("linkable", [True, False])
def test_a_copy_is_whole_and_private_on_any_system(source, tmp_path, monkeypatch, linkable):
    if not linkable:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
        monkeypatch.setattr(tempfile, "_O_TMPFILE_WORKS", False)
    source.backup(tmp_path / "copy.db")
    assert [(p.name, p.stat().st_mode & 0o777) for p in tmp_path.iterdir()] == [("copy.db", 0o600)]
    with Gallery(shutil.move(tmp_path / "copy.db", tmp_path / "moved.db")) as copy:
        assert copy.names == ["Ada", "Bo"]
