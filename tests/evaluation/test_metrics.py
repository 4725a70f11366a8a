import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import det_curve, roc_auc_score, roc_curve

from stillme.evaluation import metrics
from stillme.evaluation.intervals import paired_interval, spread


@pytest.fixture(params=[(seed, digits) for seed in range(4) for digits in (1, 6)])
def scores(request):
    """With one digit, most scores are tied."""
    seed, digits = request.param
    rng = np.random.default_rng(seed)
    genuine, impostor = rng.normal(seed, 1, 211).round(digits), rng.normal(0, 1, 3001).round(digits)
    return genuine, impostor, np.arange(3212) < 211, np.append(genuine, impostor)


def test_eer_and_its_threshold_agree_with_scikit_learn(scores):
    genuine, impostor, *labelled = scores
    fmr, fnmr, cuts = det_curve(*labelled)
    closest = np.abs(fmr - fnmr).argmin()
    expected = (fmr[closest] + fnmr[closest]) / 2, cuts[closest]
    assert metrics.equal_error(genuine, impostor) == pytest.approx(expected)


def test_auc_agrees_with_scikit_learn(scores):
    genuine, impostor, *labelled = scores
    assert metrics.area_under_curve(genuine, impostor) == pytest.approx(roc_auc_score(*labelled))


def test_fnmr_at_a_rate_agrees_with_scikit_learn(scores):
    genuine, impostor, *labelled = scores
    fmr, accepted, _ = roc_curve(*labelled, drop_intermediate=False)
    rates = [0, 1e-4, 1e-3, 0.01, 0.5]
    expected = [1 - accepted[fmr <= rate].max() for rate in rates]
    assert metrics.fnmr_at(genuine, impostor, rates) == pytest.approx(expected)


def test_perfect_and_useless_scores():
    assert metrics.equal_error(np.ones(3), np.zeros(5))[0] == 0
    assert metrics.equal_error(np.ones(3), np.ones(5))[0] == 0.5


def test_fnir_counts_the_misnamed_and_those_under_the_strangers():
    scores = np.array([[0.9, 0.1], [0.95, 0.8], [0.1, 0.4], [0.2, 0.7], [0.5, 0.2], [0.3, 0.1]])
    owner = np.array([0, 1, 1, 1, -1, -1])
    assert metrics.fnir_at(scores, owner, 0) == 0.5
    assert metrics.fnir_at(scores, owner, 0.5) == 0.25
    assert metrics.fnir_at(scores[[0, 2, 3]], owner[[0, 2, 3]], 0) == 0  # nobody's rival tops 0.2
    assert metrics.person_eers(scores, owner)[0] == pytest.approx(0.1)


def test_the_paired_interval_agrees_with_scipy():
    rng = np.random.default_rng(0)
    second = rng.normal(size=10)
    first = second + rng.normal(0.2, 0.1, 10)
    interval = paired_interval(first, second)
    assert interval[1:] == pytest.approx(tuple(ttest_rel(first, second).confidence_interval()))
    assert (interval.sign, paired_interval(second, first).sign) == (1, -1)


def test_one_run_or_no_difference_decides_nothing():
    assert paired_interval([1], [0]).sign == paired_interval([1, 2], [1, 2]).sign == 0
    assert spread([1, np.nan, 3]) == pytest.approx((2, 2**0.5))
