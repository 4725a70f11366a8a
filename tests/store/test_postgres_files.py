"""What must be gone is searched for in the files of PostgreSQL's tables and indexes."""

import psycopg

from stillme import Gallery
from stillme.store import postgres as backend

FILES = """
    WITH own AS (SELECT oid, reltoastrelid FROM pg_class
                 WHERE relnamespace = current_schema()::regnamespace)
    SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
    WHERE oid IN (SELECT oid FROM own UNION SELECT reltoastrelid FROM own)
"""


def found(location, needles):
    with psycopg.connect(location, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        stored = b"".join(content for (content,) in connection.execute(FILES))
    return [needle for needle in needles if needle in stored]


def test_forget_clears_the_files_as_soon_as_no_reader_is_in_the_way(
    postgres, crowd, monkeypatch, caplog
):
    with Gallery(location := postgres.new_database()) as gallery:
        traces = {}
        for name in ("Zebedee", "Yolanda", "Ada"):
            gallery.enroll(name, face := crowd.face(name))
            vector = gallery.templates(name)[0].vector.tobytes()
            traces[name] = [name.encode(), name.lower().encode(), face.crop[:24], vector[:24]]
        gallery.forget("Zebedee")
        assert not found(location, traces["Zebedee"])
        assert found(location, traces["Yolanda"]) == traces["Yolanda"]
        with gallery._db.store.read(), monkeypatch.context() as patch:
            patch.setattr(backend, "BRIEF_WAIT", 0.1)
            gallery.forget("Yolanda")
        assert "a reader is still using it" in caplog.text
        gallery.sweep()
        assert not found(location, traces["Yolanda"])
        assert gallery.verify("Ada", crowd.vector("Ada"))
