import pytest

from stillme import Gallery, errors
from stillme.policies.frozen import Frozen


def test_settings_are_stored_and_a_conflict_is_an_error(location):
    Gallery(location, max_templates=3, policy="mdist").close()
    with Gallery(location) as gallery, Gallery(location, max_templates=3):
        assert (gallery.settings.max_templates, gallery.settings.policy) == (3, "mdist")
        with pytest.raises(errors.SettingsError, match="reembed"):
            gallery.configure(model="bsif")
    for conflict, way in [({"max_templates": 6}, "config"), ({"cropped": True}, "reembed")]:
        with pytest.raises(errors.SettingsError, match=way):
            Gallery(location, **conflict)


@pytest.mark.parametrize(
    "setting",
    [
        {"max_templates": 0},
        {"max_templates": 2.5},
        {"false_accept_rate": float("nan")},
        {"keep_crops": "no"},
        {"colour": "red"},
        {"model": "nonesuch"},
        {"policy": "self-update"},
    ],
)
def test_a_bad_setting_leaves_no_file(tmp_path, setting):
    with pytest.raises(errors.StillmeError):
        Gallery(tmp_path / "new.db", **setting)
    assert not list(tmp_path.iterdir())


def test_a_lower_cap_applies_at_once_and_loses_no_enrolled_face(gallery, crowd):
    gallery.enroll("Ada", *(crowd.vector("Ada") for _ in range(5)))
    gallery.configure(max_templates=2)
    assert len(gallery.templates("Ada")) <= 2
    assert len(gallery.enrolled_faces("Ada")) == 5


def test_a_users_policy_must_be_passed_again(tmp_path):
    mine = Frozen()
    mine.name = "os:abort"
    Gallery(tmp_path / "g.db", policy=mine).close()
    with pytest.raises(errors.PolicyError, match="pass it again"):
        Gallery(tmp_path / "g.db")
    with Gallery(tmp_path / "g.db", policy=mine) as gallery:
        assert gallery.settings.policy == mine.name
