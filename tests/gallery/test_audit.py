import getpass
import io
import time

import pytest

from stillme import Gallery, errors
from stillme.gallery import acting_as
from tests.support import operations

IN_OTHER_LOGS = ("verify", "identify", "update", "advance_receiver")


def test_it_says_who_changed_what_from_and_to(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    gallery.keyring().create("other admin", "admin")
    with acting_as("rogue"):
        gallery.enroll("Ada", crowd.face("stranger"), force=True)
        gallery.configure(false_accept_rate=0.1)
        gallery.export(io.BytesIO())
        gallery.keyring().revoke("other admin")
    entries = gallery.audit()
    assert [(e.actor, e.action, e.subject, e.before, e.after) for e in entries[:4]] == [
        ("rogue", "revoke key", "other admin", {"scope": "admin"}, {}),
        ("rogue", "export", None, {}, {"whole": True}),
        (
            "rogue",
            "change settings",
            None,
            {"false_accept_rate": 0.001},
            {"false_accept_rate": 0.1},
        ),
        ("rogue", "enrol", "Ada", {}, {"faces": 1, "forced": True}),
    ]
    assert (entries[-1].actor, entries[-1].by_key) == (getpass.getuser(), False)
    assert gallery.audit(before=entries[0].id, limit=2) == entries[1:3]


def test_every_change_leaves_an_entry(tmp_path):
    operations.make_backup(tmp_path)
    for name, operation in operations.OPERATIONS.items():
        if name not in (*IN_OTHER_LOGS, "repair"):
            (folder := tmp_path / name).mkdir()
            with Gallery(":memory:") as gallery:
                gallery.restore_backup(tmp_path / "base.db")
                with acting_as("somebody"):
                    operation(gallery, folder)
                assert gallery.audit()[0].actor == "somebody", name


def test_it_loses_every_name_of_a_forgotten_person(tmp_path, crowd):
    with Gallery(tmp_path / "g.db") as gallery:
        crowd.enroll(gallery, "Zebedee", "Zebulon", "Bo")
        gallery.rename("Zebedee", "Zebediah", details={"mail": "Zeb@example.org"})
        gallery.merge("Zebediah", "Zebulon")
        gallery.export(tmp_path / "Zebulon.zip", "Zebulon")
        (tmp_path / "Zebulon.zip").unlink()
        count = len(gallery.audit())
        gallery.forget("Zebulon")
        assert len(gallery.audit()) == count + 1
        assert not [file for file in tmp_path.iterdir() if b"Zeb" in file.read_bytes()]


def test_it_has_its_own_retention_which_no_key_shortens(crowd, monkeypatch):
    gallery, brief = Gallery(":memory:", audit_days=100), Gallery(":memory:", audit_days=1)
    brief.export(export := io.BytesIO())
    with acting_as("rogue"):
        gallery.restore(export)
        crowd.enroll(gallery, "Ada")
        gallery.purge()
        with pytest.raises(errors.SettingsError, match="audit_days"):
            gallery.configure(audit_days=1)
    now = time.time()
    for days, entries in ((99, 3), (101, 0)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        assert len(gallery.audit()) == entries
