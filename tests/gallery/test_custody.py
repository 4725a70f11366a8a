import json
import threading
import zipfile

import numpy as np
import pytest

from stillme import Gallery, errors
from tests.support.galleries import template_ids


def fill(gallery, crowd):
    crowd.enroll(gallery, "Ada", "Bo")
    gallery.set_details("Ada", {"team": "数学"})
    crowd.visit(gallery, "Ada", "Bo", "courier", times=4, source="door")
    gallery.update()


def contents(gallery, probes):
    crops = [gallery.template_crop(i) for ids in template_ids(gallery).values() for i in ids]
    lists = (gallery.people(), gallery.history(), gallery.events(), gallery.sightings())
    return gallery.settings, template_ids(gallery), crops, lists, gallery.scores(probes).tolist()


def test_a_whole_gallery_moves_there_and_back(location, crowd, tmp_path):
    probes = [crowd.vector("Ada")]
    with Gallery(":memory:", max_templates=4) as first, Gallery(location, key="secret") as second:
        first.identify(probes[0])  # an infinite threshold
        fill(first, crowd)
        first.export(tmp_path / "there.zip")
        assert second.restore(tmp_path / "there.zip") == 2
        second.export(tmp_path / "back.zip")
        third = Gallery(":memory:")
        third.restore(tmp_path / "back.zip")
        assert contents(first, probes) == contents(second, probes) == contents(third, probes)
        assert second.restore(tmp_path / "there.zip") == 0
        crowd.enroll(second, "Cy")
        assert second.undo().learned == first.undo().learned
    assert (tmp_path / "there.zip").stat().st_mode & 0o777 == 0o600


def test_one_persons_export_holds_them_alone_and_joins_another_gallery(gallery, crowd, tmp_path):
    source, path = Gallery(":memory:"), tmp_path / "ada.zip"
    fill(source, crowd)
    source.export(path, "Ada")
    with zipfile.ZipFile(path) as file:
        rows = {name: file.read(name).splitlines() for name in file.namelist()}
    assert [json.loads(row)["name"] for row in rows["people.jsonl"]] == ["Ada"]
    assert len(rows["sightings.jsonl"]) == len(rows["events.jsonl"]) == 4

    gallery.enroll("ada", crowd.vector("a namesake"))
    with pytest.raises(errors.ConflictError, match="somebody else"):
        gallery.restore(path)
    gallery.rename("ada", "Ada B")
    assert gallery.restore(path) == 1
    assert gallery.person("Ada").details == {"team": "数学"}
    for moved, original in zip(gallery.templates("Ada"), source.templates("Ada"), strict=True):
        np.testing.assert_array_equal(moved.vector, original.vector)
        assert gallery.template_crop(moved.id) == source.template_crop(original.id)


def test_a_bad_export_changes_nothing(crowd, tmp_path):
    source, target = Gallery(":memory:"), Gallery(":memory:")
    fill(source, crowd)
    source.export(whole := tmp_path / "whole.zip")
    with pytest.raises(errors.ConflictError, match="already exists"):
        source.export(whole)
    (tmp_path / "cut.zip").write_bytes(whole.read_bytes()[:-200])
    with zipfile.ZipFile(whole) as good, zipfile.ZipFile(tmp_path / "part.zip", "w") as part:
        for name in good.namelist()[:3]:
            part.writestr(name, good.read(name))
    for name in ("cut.zip", "part.zip", "missing.zip"):
        with pytest.raises(errors.InputError, match=name):
            target.restore(tmp_path / name)
    assert target.people() == []
    other_model = Gallery(":memory:", model="external:mine")
    other_model.enroll("Cy", crowd.vector("Cy"))
    with pytest.raises(errors.ConflictError, match="reembed"):
        other_model.restore(whole)


def test_a_backup_is_consistent_while_the_gallery_is_in_use(gallery, crowd, tmp_path):
    fill(gallery, crowd)

    def enrol_threes():
        for n in range(30):
            gallery.enroll(f"p{n}", *(crowd.face(f"p{n}") for _ in range(3)))

    writer = threading.Thread(target=enrol_threes)
    writer.start()
    for n in range(3):
        gallery.backup(tmp_path / f"{n}.db")
        with Gallery(tmp_path / f"{n}.db") as copy:
            assert all(person.enrolled == 3 for person in copy.people("p"))
            assert copy.history() == gallery.history()
            crowd.enroll(copy, "one more")
    writer.join()


def test_reembed_resumes_and_switches_only_when_complete(gallery, location, models, orl):
    for person in (1, 2, 3):
        gallery.enroll(f"s{person}", orl(person, 1), orl(person, 3))
    gallery.confirm(gallery.verify("s1", orl(1, 5)).sighting, "s1")

    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gallery.reembed("bsif", progress=stop)
    assert gallery.settings.model == "sface"
    gallery.enroll("s4", orl(4, 1))
    reports = []
    with Gallery(location) as serving:
        assert serving.verify("s2", orl(2, 1))
        result = gallery.reembed("bsif", progress=lambda *report: reports.append(report))
        assert serving.verify("s2", orl(2, 1))
    assert (reports, result.faces, result.lost) == ([(1, 1)], 8, 0)
    with Gallery(location, model="bsif") as moved:
        assert len(moved.templates("s2")[0].vector) == 36_864
        assert moved.identify(orl(2, 1))[0].person == "s2"
        assert moved.enroll("s2", orl(2, 1)).added == 0


def test_reembed_does_not_drop_enrolled_faces_unasked(models, orl, crowd):
    gallery = Gallery(":memory:")
    gallery.enroll("s1", orl(1, 1))
    gallery.enroll("Ada", crowd.vector("Ada"))
    with pytest.raises(errors.ConflictError, match="Ada"):
        gallery.reembed("bsif")
    assert gallery.reembed("bsif", drop_missing=True).lost == 1
    assert (gallery.names, gallery.count_people()) == (["s1"], 2)
