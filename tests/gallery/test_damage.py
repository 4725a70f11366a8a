import io
import random
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select, update

from stillme import Gallery, errors
from stillme.store import schema


def flip(gallery, table, column, row_id=None, bit=30):
    """Bit 30 makes a vector's first value huge, and bit 0 hardly changes it."""
    with gallery._db.store.write() as tx:
        query = select(table.c.id, table.c[column])
        row_id, stored = tx.run(query.where(table.c.id == row_id) if row_id else query).first()
        (value := bytearray(stored))[bit // 8] ^= 1 << bit % 8
        tx.run(update(table).where(table.c.id == row_id).values({column: bytes(value)}))
        tx.reload_indexes()


@pytest.mark.parametrize(("key", "bit"), [("", 30), ("", 0), ("sealed", 30)])
def test_one_bad_face_is_named_and_harms_nobody_else(location, crowd, caplog, key, bit):
    with Gallery(location, key=key) as gallery:
        crowd.enroll(gallery, "Ada", "Bo", "Cy", "Cy")
        assert gallery.check() == []
        flip(gallery, schema.faces, "vector", 1, bit)
        flip(gallery, schema.faces, "vector", 3, bit)
        named = [match.person for match in crowd.visit(gallery, "Ada", "Bo", "Cy", "stranger")]
        assert named == [None, "Bo", "Cy", None]
        assert "face 1 is damaged" in caplog.text
        with pytest.raises(errors.DamageError, match="Ada"):
            gallery.verify("Ada", crowd.face("Ada"))
        with pytest.raises(errors.DamageError):
            gallery.export(io.BytesIO())
        gallery.update()
        assert [(d.part, d.id, d.owner) for d in gallery.check()] == [
            ("face", 1, "Ada"),
            ("face", 3, "Cy"),
        ]
        assert [d.detail for d in gallery.repair()] == ["removed; enrol them again", "removed"]
        crowd.enroll(gallery, "Ada")
        assert gallery.check() == [] and gallery.verify("Ada", crowd.face("Ada"))


def test_a_face_is_mended_from_its_crop(models, orl):
    gallery = Gallery(":memory:")
    gallery.enroll("Ada", orl(1, 1))
    flip(gallery, schema.faces, "vector")
    assert [d.detail for d in gallery.repair()] == ["embedded again from its picture"]
    assert gallery.verify("Ada", orl(1, 3))


def test_other_damage_stops_no_decision_or_erasure(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Bo")
    crowd.visit(gallery, "Ada", "Bo", times=6)
    gallery.update()
    gallery.set_source("door", url="rtsp://door.invalid/")
    for table, column in (
        ("sightings", "vector"),
        ("crops", "crop"),
        ("arrays", "content"),
        ("sources", "url"),
    ):
        flip(gallery, schema.metadata.tables[table], column)
    assert {d.part for d in gallery.check()} == {"sighting", "crop", "array", "source"}
    assert [m.person for m in crowd.visit(gallery, "Bo", "stranger")] == ["Bo", None]
    assert gallery.template_crop(1) is None and gallery.status().sightings == 13
    gallery.forget("Ada")
    assert 1 not in [sighting.id for sighting in gallery.sightings()]
    gallery.repair()
    assert gallery.check() == [] and not gallery.source("door").enabled


def test_a_zeroed_page_is_a_damage_error_or_costs_only_its_own_faces(tmp_path, crowd):
    with Gallery(path := tmp_path / "g.db") as gallery:
        names = [f"p{n}" for n in range(30)]
        gallery.enroll_many((name, crowd.vector(name)) for name in names)
        vector = gallery.templates("p15")[0].vector.tobytes()
    with closing(sqlite3.connect(path)) as raw:
        (people_page,) = raw.execute(
            "SELECT rootpage - 1 FROM sqlite_master WHERE name = 'people'"
        ).fetchone()
    whole = path.read_bytes()

    def zeroed(page):
        path.write_bytes(whole[: page * 4096] + bytes(4096) + whole[(page + 1) * 4096 :])
        return Gallery(path)

    with zeroed(whole.index(vector) // 4096) as gallery:
        assert 20 < len(gallery.names) < 30 and gallery.verify("p0", crowd.vector("p0"))
        assert ("database", "faces") in [(d.part, d.id) for d in gallery.check()]
        with pytest.raises(errors.DamageError, match="backup"):
            gallery.repair()
    with zeroed(people_page) as gallery, pytest.raises(errors.DamageError, match="check"):
        gallery.identify(crowd.vector("p0"))


def test_a_flipped_bit_in_an_export_is_a_clear_error(crowd):
    source, target, chance = Gallery(":memory:"), Gallery(":memory:"), random.Random(0)
    source.enroll("Ada", crowd.vector("Ada"))
    source.export(file := io.BytesIO())
    whole, refused = file.getvalue(), 0
    directory = whole.index(b"PK\x01\x02")
    flags_and_method = range((directory + 6) * 8, (directory + 12) * 8)
    for bit in (*flags_and_method, *chance.sample(range(len(whole) * 8), 30)):
        (harmed := bytearray(whole))[bit // 8] ^= 1 << bit % 8
        try:
            target.restore(io.BytesIO(harmed))
        except errors.InputError:
            refused += 1
    assert refused > 20 and target.names == ["Ada"]
