import csv
import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

from stillme import Gallery
from stillme.cli import main
from stillme.errors import StillmeError
from stillme.evaluation import Options, evaluate
from stillme.evaluation.camera import head_and_shoulders
from stillme.evaluation.faces import Loader
from stillme.evaluation.site.footage import shoot
from stillme.evaluation.site.results import Share
from stillme.evaluation.site.schedule import draw_schedule
from stillme.evaluation.site.trial import DAY_SECONDS, MIDNIGHT, SiteTrial, visit_times
from stillme.policies import find_policy
from stillme.records import Box, Face
from stillme.vision import find_model
from stillme.vision.datasets import read_dataset
from tests.evaluation.sets import write_set


def footage_of(path, model="sface", camera="cheap", **options):
    loader, spec = Loader(path, read_dataset(path), **options), find_model(model)
    return shoot(loader, spec, loader.faces(spec), camera)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("set") / "set.npz", photos=40, noise=1.1, passers=30)


@pytest.fixture(scope="module")
def photos(tmp_path_factory, orl):
    listed = [f"{orl(who, n)},{who},{n}" for who in range(1, 4) for n in range(1, 8)]
    file = tmp_path_factory.mktemp("photos") / "list.csv"
    file.write_text("\n".join(["path,person,order", *listed, f"{orl(4, 1)},4,1"]))
    return file


@pytest.mark.parametrize("name", ["anchored", "mdist"])
def test_a_real_gallery_keeps_learns_and_names_the_same(dataset, name, monkeypatch):
    footage = footage_of(dataset)
    footage.faces.quality[:] = np.random.default_rng(0).uniform(0.05, 1, len(footage.is_frame))
    trial, policy = SiteTrial(footage, 3, 4, Options(runs=1)), find_policy(name)
    schedule = replace(trial.schedules[0], visits=trial.schedules[0].visits[:35])
    *_, (_, rehearsal) = trial.live(schedule, policy, policy.scorer)

    faces, clock = footage.faces, [MIDNIGHT]
    columns = faces.vectors * faces.lengths[:, None], faces.quality.tolist()
    raw = [Face(vector, quality=quality) for vector, quality in zip(*columns, strict=True)]
    monkeypatch.setattr("time.time", lambda: float(clock[-1]))
    with Gallery(":memory:", policy=name, max_templates=4) as gallery:
        for member, face in enumerate(schedule.enrolled):
            gallery.enroll(str(member), raw[face])
        for day, frames in enumerate(schedule.visits, 1):
            for face, moment in zip(frames, visit_times(day, len(frames)), strict=True):
                clock.append(moment)
                gallery.identify(raw[face], at=datetime.fromtimestamp(moment, UTC))
            clock.append(MIDNIGHT + day * DAY_SECONDS)
            gallery.update()
        real = [template for who in gallery.names for template in gallery.templates(who)]
        named = [gallery.identify(raw[face], learn=False)[0].person for face in schedule.tests]

    assert len(rehearsal.sightings) == sum(map(len, schedule.visits[5:]))
    assert any(template.learned for template in real)
    held = rehearsal.holdings
    assert np.allclose([each.vector for each in real], held.vectors[held.in_use], atol=1e-3)
    assert [int(who or -1) for who in named] == trial.names(rehearsal, schedule.tests).tolist()


def test_no_frame_of_a_tested_or_enrolled_photo_is_ever_seen(photos):
    footage = footage_of(photos, "bsif", cropped=True)
    assert (footage.is_photo.sum(), footage.is_frame.sum()) == (22, 43)
    for seed in range(20):
        schedule = draw_schedule(footage, 1 + seed % 2, seed, 0)
        parts = schedule.enrolled, np.concatenate(schedule.visits), schedule.tests
        samples = [set(footage.faces.sample[part].tolist()) for part in parts]
        assert sum(map(len, samples)) == len(set.union(*samples))
        assert footage.is_photo[schedule.enrolled].all()
        assert (footage.faces.order[schedule.enrolled] == footage.faces.order.min()).all()
        assert footage.is_frame[np.concatenate(parts[1:])].all()
        assert set(schedule.owner[schedule.tests]) == set(range(-1, 1 + seed % 2))
        assert 20 < schedule.regular[parts[1]].sum() < (schedule.owner[parts[1]] == 0).sum()


def test_each_cameras_frames_are_cached_beside_the_photos(photos, tmp_path, monkeypatch):
    def vectors(camera):
        return footage_of(photos, "bsif", camera, cropped=True, cache=tmp_path).faces.vectors

    cheap, mild = vectors("cheap"), vectors("mild")
    assert not np.array_equal(cheap, mild)
    monkeypatch.setattr("stillme.evaluation.site.footage.film", None)
    assert np.array_equal(vectors("cheap"), cheap)
    assert np.array_equal(vectors("none"), cheap[:22])


def test_the_cache_keeps_where_a_face_is_so_that_it_is_filmed_alike(orl, tmp_path):
    (file := tmp_path / "list.csv").write_text(f"path,person\n{orl(1, 1)},1")
    loader = Loader(file, read_dataset(file), cache=tmp_path)
    (fresh,), (cached,) = (loader.faces(find_model("sface")) for _ in range(2))
    assert cached.box == fresh.box is not None


def test_a_small_face_in_a_large_photo_is_filmed_from_near():
    part, share = head_and_shoulders(Image.new("RGB", (4000, 3000)), Box(20, 500, 100, 600))
    assert (part.size, share) == ((120, 200), 0.5)


def test_errors_are_counted_by_who_is_really_who(tmp_path):
    """Everybody looks exactly alike, so whoever comes first is named for all."""
    np.savez(file := tmp_path / "twins.npz", vectors=np.ones((40, 128)), person=[*"abcd"] * 10)
    (site,) = evaluate(
        file, models="sface", policies="fifo", protocols="site", members=2, runs=1
    ).sites
    first, last = (site.outcomes["fifo"].on(day) for day in (0, 90))
    assert first.missed == first.misnamed == Share(3, 6)
    assert first.strangers_named.rate == first.regular_named.rate == site.tuned_missed.rate == 1
    assert first.wrongly_learned == Share(0, 0)
    assert last.strangers_named.rate == 1


def test_the_command_reports_decisions_by_day(dataset, tmp_path, capsys):
    command = f"evaluate {dataset} --out {tmp_path} --model sface --protocol site --runs 1".split()
    assert main([*command, "--members=2,18", "--json"]) == 0
    printed = capsys.readouterr()
    (line,) = map(json.loads, printed.out.splitlines())
    first, *_, last = line["days"]
    assert (line["policy"], line["camera"], last["day"]) == ("anchored", "none", 90)
    assert last["missed"]["cases"] < first["missed"]["cases"]
    arms = line["ablation"]
    assert (arms["no_update"]["missed"], arms["both"]["missed"]) == (
        first["missed"],
        last["missed"],
    )
    assert [arm["wrongly_learned"]["out_of"] > 0 for arm in arms.values()] == [0, 0, 1, 1]
    assert "a site of 18 needs 19 people" in printed.err
    assert json.loads((tmp_path / "results.json").read_text())["sites"] == [line]
    rows = csv.DictReader((tmp_path / "days.csv").read_text("utf-8-sig").splitlines())
    assert sum(int(row["missed"]) for row in rows if row["day"] == "0") == first["missed"]["cases"]
    assert (tmp_path / "report.html").read_text().count("data:image/svg+xml") == 1

    assert main([*command, "--members=1", "--policy=frozen"]) == 0
    days = [row.split() for row in capsys.readouterr().out.splitlines() if row[:7] == "frozen "]
    assert len(days) == 10
    assert len({row[-5] for row in days}) == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"members": 8}, "needs 9 people with 7 usable photos"),
        ({"members": 0}, "members must be"),
        ({"camera": "best"}, "cheap or mild or none"),
        ({"policies": "self-update"}, "has no cap"),
    ],
)
def test_a_mistake_is_explained(dataset, options, complaint):
    with pytest.raises(StillmeError, match=complaint):
        evaluate(dataset, protocols="site", **options)
