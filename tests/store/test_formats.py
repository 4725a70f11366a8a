"""Galleries and exports of every format so far. A fixture, once released, is never changed."""

import shutil
import time
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from stillme import Gallery
from stillme.store import migrations, schema

FIXTURES = Path(__file__).parent / "fixtures"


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
        with gallery.store.read() as tx:
            options = {"version_table": migrations.VERSION_TABLE.name}
            context = MigrationContext.configure(tx.connection, opts=options)
            assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize("version", migrations.known_versions())
def test_a_stored_export_imports_whole(version, gallery):
    assert gallery.restore(FIXTURES / f"format-{version}.zip") == 3
    check_whole(gallery)
