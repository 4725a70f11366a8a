"""Going back: `restore_backup`, and the backup that `reembed` keeps."""

import numpy as np
import pytest

from stillme import Face, Gallery, errors
from stillme.gallery.comparing import _clearly_more
from tests.support.galleries import template_ids


def test_a_restore_keeps_erasures_revocations_and_suspensions(gallery, location, crowd, tmp_path):
    crowd.enroll(gallery, "Ada", "Ada", "Bo", "Cy", "Di", "Di again")
    crowd.visit(gallery, "Ada", "Bo")
    stolen, kept = (gallery.keyring().create(name, "device")[1] for name in ("stolen", "kept"))
    gallery.set_receiver("hook", url="https://hook.invalid/")
    gallery.backup(backup := tmp_path / "backup.db")
    untouched = backup.read_bytes()

    gallery.remove_faces([1])
    gallery.merge("Di", "Di again")
    gallery.forget("Bo", "Di again")
    gallery.set_person("Cy", suspended=True)
    gallery.keyring().revoke("stolen")
    gallery.remove_receiver("hook")
    gallery.enroll("Eve", crowd.face("Eve"), details={"mail": "eve@example.org"})
    crowd.visit(gallery, "Ada")
    gallery.change_key("newer")
    with Gallery(location, key="newer") as serving:
        assert serving.verify("Eve", crowd.face("Eve"))
        done = gallery.restore_backup(backup)
        matches = crowd.visit(serving, "Ada", "Bo", "Cy", "Di", "Eve")
    assert [match.person for match in matches] == ["Ada", None, None, None, None]
    assert (done.people, done.forgotten, done.revoked, done.lost) == (2, 3, 1, ("Eve",))
    assert template_ids(gallery) == {"Ada": [2], "Cy": [4]}
    assert [bool(gallery.keyring().check(secret)) for secret in (stolen, kept)] == [False, True]
    assert [event.id for event in gallery.events()][:2] == [1, 5]
    assert not gallery.receiver("hook").enabled
    assert "revoke key" in [e.action for e in gallery.audit()]
    assert "eve@" not in repr(gallery.audit())
    assert gallery.backup_taken_at is None and backup.read_bytes() == untouched
    assert gallery.restore_backup(backup, with_erased=True).people == 5
    assert gallery.restore_backup(backup).people == 5


def test_a_new_gallery_takes_the_erasures_of_the_one_that_it_replaces(crowd, tmp_path):
    old, new = Gallery(":memory:", key="old"), Gallery(":memory:")
    crowd.enroll(old, "Ada", "Bo")
    crowd.visit(old, "Ada")
    secrets = [old.keyring().create(name, "admin")[1] for name in ("left", "stays")]
    old.backup(backup := tmp_path / "backup.db")
    old.forget("Bo")
    old.purge()
    old.keyring().revoke("left")
    with pytest.raises(errors.EncryptionKeyError):
        new.restore_backup(backup)
    new.restore_backup(backup, key="old", replacing=old)
    assert (new.names, new.sightings(), new.uid) == (["Ada"], [], old.uid)
    assert [bool(new.keyring().check(secret)) for secret in secrets] == [False, True]


def test_a_bare_backup_says_so_until_it_is_accepted(tmp_path):
    Gallery(":memory:").backup(tmp_path / "backup.db")
    with Gallery(tmp_path / "backup.db") as bare:
        assert bare.backup_taken_at is not None
        bare.accept_backup()
        assert bare.backup_taken_at is None


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_a_bad_backup_changes_nothing(crowd, tmp_path, content):
    crowd.enroll(gallery := Gallery(":memory:"), "Ada")
    if content is not None:
        (tmp_path / "bad.db").write_bytes(content)
    with pytest.raises(errors.StillmeError, match=r"bad\.db"):
        gallery.restore_backup(tmp_path / "bad.db")
    assert gallery.names == ["Ada"]


def test_reembed_refuses_a_clear_loss_and_keeps_a_way_back(crowd, tmp_path):
    def model(noise):
        return lambda spec, crops: np.stack([crowd.vector(c.decode(), noise) for c in crops])

    with Gallery(tmp_path / "g.db") as gallery:
        for name in "ABCDEFGH":
            gallery.enroll(name, Face(crowd.vector(name, 0.4), crop=name.encode()))
            gallery.identify(Face(crowd.vector(name, 0.4), crop=name.encode()))
        same = gallery.preview_reembed("sface", cropped=True, embed=model(0.4))
        assert (same.faces, same.named_before, same.named_after) == (8, 8, 8)
        assert not same.clear_loss
        with pytest.raises(errors.WorseModelError, match="of 8 stored faces"):
            gallery.reembed("sface", cropped=True, embed=model(9))
        assert not gallery.settings.cropped and gallery.reembed_backups() == []
        done = gallery.reembed("sface", cropped=True, embed=model(9), force=True)
        assert [*map(str, gallery.reembed_backups())] == [done.backup]
        gallery.restore_backup(done.backup)
        assert len(gallery.sightings()) == 8 and gallery.verify("A", crowd.vector("A"))


def test_a_restore_does_not_loosen_what_was_made_stricter_since(gallery, crowd, tmp_path):
    crowd.enroll(gallery, "Ada")
    gallery.configure(threshold=0.001, false_accept_rate=0.01, force=True)
    gallery.backup(backup := tmp_path / "backup.db")
    gallery.configure(threshold=None, false_accept_rate=0.0001)
    gallery.restore_backup(backup)
    assert (gallery.settings.threshold, gallery.settings.false_accept_rate) == (None, 0.0001)


@pytest.mark.parametrize(("tried", "lost", "clear"), [(4, 3, True), (4, 1, False), (40, 3, False)])
def test_losing_half_of_a_small_gallerys_faces_is_a_clear_loss(tried, lost, clear):
    assert _clearly_more(np.arange(tried) < lost, np.zeros(tried, bool)) == clear
