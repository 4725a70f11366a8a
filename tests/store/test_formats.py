"""Galleries and exports of every format so far. A fixture, once released, is never changed."""

import shutil
import time
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine, insert, select, update

from stillme import Gallery
from stillme.store import migrations, schema

FIXTURES = Path(__file__).parent / "fixtures"
PLAIN = FIXTURES / "format-0001-plain.sqlite"  # not encrypted, and with two server keys


@pytest.fixture(autouse=True)
def before_anything_expires(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)


def check_whole(gallery):
    assert [(p.name, p.enrolled, p.details) for p in gallery.people()] == [
        ("Ada", 1, {"badge": 3}),
        ("Zoë", 1, {"badge": 3}),
        ("李明", 1, {"badge": 2}),
    ]
    assert (len(gallery.sightings()), len(gallery.events())) == (18, 18)
    assert [update.kind for update in gallery.history()] == ["confirm", "reject", "update"]
    assert {t.origin for t in gallery.templates("Zoë")} == {"enrolled", "learned", "confirmed"}
    for name in gallery.names:
        for template in gallery.templates(name):
            assert gallery.template_crop(template.id) == f"crop of {name}".encode()
            assert gallery.identify(template.vector, learn=False)[0].person == name
    assert gallery.scores([template.vector]).shape == (1, 3)
    for _ in range(3):
        gallery.undo()
    assert gallery.status().templates == 3
    gallery.identify(gallery.templates("Ada")[0].vector)
    assert gallery.update().sightings == 3


@pytest.mark.parametrize("version", migrations.known_versions())
def test_a_stored_gallery_opens_whole_and_fits_the_schema(version, tmp_path):
    path = shutil.copy(FIXTURES / f"format-{version}.sqlite", tmp_path)
    with Gallery(path, key="fixture") as gallery:
        check_whole(gallery)
        with gallery._db.store.read() as tx:
            options = {"version_table": migrations.VERSION_TABLE.name}
            context = MigrationContext.configure(tx.connection, opts=options)
            assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize("version", migrations.known_versions())
def test_a_stored_export_imports_whole(version, gallery):
    assert gallery.restore(FIXTURES / f"format-{version}.zip") == 3
    check_whole(gallery)


def first_format_at(location, tmp_path):
    """Returns an engine on it, and its tables."""
    file = shutil.copy(PLAIN, tmp_path / "gallery.db")
    source, tables = create_engine(f"sqlite:///{file}"), MetaData()
    tables.reflect(source)
    if location == str(file):
        return source, tables.tables
    for column in (column for table in tables.tables.values() for column in table.c):
        column.type = column.type.as_generic()
    target = create_engine(location.replace("postgresql:", "postgresql+psycopg:"))
    with source.connect() as old, target.begin() as new:
        tables.create_all(new)
        for table in tables.sorted_tables:
            if rows := old.execute(select(table)).mappings().all():
                new.execute(insert(table), rows)
    return target, tables.tables


def test_the_first_format_opens_with_its_keys_in_each_database(location, tmp_path):
    first_format_at(location, tmp_path)[0].dispose()
    with Gallery(location) as gallery:
        keys = [gallery.keyring().check(f"secret of {name}") for name in ("boss", "kiosk")]
        assert [key.scope for key in keys] == ["admin", "device"]
        assert gallery.check() == []
        check_whole(gallery)


def test_damage_from_before_checksums_is_found_too(tmp_path):
    engine, tables = first_format_at(path := str(tmp_path / "gallery.db"), tmp_path)
    with engine.begin() as connection:
        connection.execute(update(tables["faces"]).filter_by(id=1).values(vector=b"~" * 512))
    engine.dispose()
    with Gallery(path) as gallery:
        assert [(damage.id, damage.owner) for damage in gallery.check()] == [(1, "Ada")]


def test_a_backup_of_the_first_format_brings_back_nobody_erased_before_the_upgrade(tmp_path):
    engine, tables = first_format_at(path := str(tmp_path / "gallery.db"), tmp_path)
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys=ON")
        connection.execute(tables["people"].delete().filter_by(name="Ada"))
        connection.execute(tables["access_keys"].delete().filter_by(name="kiosk"))
    engine.dispose()
    with Gallery(path) as gallery:
        done = gallery.restore_backup(PLAIN)
        assert (gallery.names, done.forgotten, done.revoked) == (["Zoë", "李明"], 1, 1)
