import numpy as np
import pytest

from stillme.evaluation import evaluate
from stillme.evaluation.report.verdict import verdict
from stillme.matching.scorers import PooledScorer
from stillme.policies.frozen import Frozen
from tests.evaluation.sets import write_set


class OnlyAScorer(Frozen):
    name = "only-a-scorer"
    scorer = PooledScorer()


def test_a_gain_from_the_scorer_is_not_put_down_to_learning(tmp_path):
    noisy = write_set(tmp_path / "set.npz", people=12, photos=12, noise=2.5)
    found = evaluate(noisy, policies=OnlyAScorer(), protocols="paper", p=4, batches=1, runs=8)
    (experiment,) = found.experiments
    assert experiment.difference("only-a-scorer").sign == -1
    words = verdict(experiment, found.options)
    assert "learning makes no clear difference" in words
    assert "scoring helps" in words


@pytest.mark.parametrize(("name", "usual"), [("anchored", "both"), ("mdist", "learning_alone")])
def test_each_arm_has_its_own_parts_and_the_effects_add_up(tmp_path, name, usual):
    dataset = write_set(tmp_path / "set.npz", photos=30, noise=1.1)
    found = evaluate(dataset, models="sface", policies=name, protocols="drift", runs=2)
    (experiment,) = found.experiments
    arms = experiment.ablations[name].arms
    assert arms[usual] is experiment.outcomes[name]
    assert {arm.scorer for arm in arms.values()} == {experiment.outcomes[name].scorer}

    first_runs = [arm.runs[0].result for arm in arms.values()]
    assert [each.templates > experiment.people for each in first_runs] == [0, 0, 1, 1]
    assert [each.state_bytes > 0 for each in first_runs] == [0, 1, 0, 1]  # a stored calibration
    total = sum(change.mean for change in experiment.effects(name).values())
    assert np.isclose(total, experiment.difference(name).mean)
