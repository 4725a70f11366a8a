import json

import numpy as np
import pytest

from stillme.cli import main
from stillme.evaluation import evaluate
from stillme.evaluation.report.data import outcome_from_json
from stillme.evaluation.site.results import DayErrors


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Six people look alike, six are photographed badly, and a passer-by has no group."""
    rng, person = np.random.default_rng(0), np.append(np.repeat(np.arange(12), 12), [12] * 6)
    faces = rng.normal(size=(13, 128))
    faces[:6] += 2 * rng.normal(size=128)
    noise = np.where(person < 6, 0.3, 1.5)[:, None] * rng.normal(size=(len(person), 128))
    group = np.array(["alike"] * 6 + ["noisy"] * 6 + [""])[person]
    file = tmp_path_factory.mktemp("set") / "set.npz"
    np.savez(file, vectors=faces[person] + noise, person=person, group=group)
    return file


def test_each_group_has_its_own_errors_and_they_add_up(dataset):
    found = evaluate(dataset, policies="frozen", protocols="drift", runs=1, false_accept_rate=0.05)
    (run,) = found.experiments[0].outcomes["frozen"].runs
    alike, noisy, none = (run.groups[name] for name in ("alike", "noisy", "(none)"))
    assert (alike.people, noisy.people, none.people, none.genuine) == (6, 6, 1, 0)
    assert alike.fnmr == noisy.fmr == 0 < alike.fmr < alike.fmr_within
    assert noisy.fnmr == 1
    assert np.isnan([none.eer, none.fnmr, none.fmr_within]).all()
    misses = alike.fnmr * alike.genuine + noisy.fnmr * noisy.genuine
    assert misses / (alike.genuine + noisy.genuine) == pytest.approx(run.result.fnmr)
    false_matches = sum(each.fmr * each.impostor for each in run.groups.values())
    assert false_matches == int(0.05 * sum(each.impostor for each in run.groups.values()))


def test_the_site_protocol_counts_by_group(dataset):
    (site,) = evaluate(
        dataset, models="sface", policies="frozen", protocols="site", members=8, runs=1
    ).sites
    outcome = site.outcomes["frozen"]
    assert DayErrors.pooled(outcome.groups.values()) == outcome.on(90)
    assert outcome.groups["(none)"].missed.out_of == 0 < outcome.groups["noisy"].missed.out_of


def test_the_command_shows_groups_and_saves_them(dataset, tmp_path, capsys):
    options = "--policy fifo --protocol drift --runs 1 --batches 2"
    assert main(["evaluate", str(dataset), "--out", str(tmp_path), *options.split()]) == 0
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["fifo", "noisy"] in rows
    assert ["fifo", "calibration"] in rows
    assert "fifo,noisy,6," in (tmp_path / "groups.csv").read_text()
    assert "fifo,learning_alone," in (tmp_path / "ablation.csv").read_text()
    saved = json.loads((tmp_path / "results.json").read_text())["experiments"][0]["outcomes"][1]
    assert outcome_from_json(saved).groups == ["(none)", "alike", "noisy"]
