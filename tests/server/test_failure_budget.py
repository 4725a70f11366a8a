import numpy as np
import pytest

from stillme.records.keys import FAILURES_AT_ONCE, LEAST_COST, share_of_rate
from stillme.server.failure_budget import added_chance


def test_a_thief_gets_a_hundred_tries_at_once_that_are_worth_ten():
    shares = []
    while sum(shares) + LEAST_COST <= FAILURES_AT_ONCE:
        shares.append(share_of_rate(sum(shares)))
    assert sum(shares) <= FAILURES_AT_ONCE
    assert 80 < len(shares) < 120


@pytest.mark.parametrize("correlation", [0.0, 0.6, 0.9, 0.99])
def test_a_second_frame_costs_no_less_than_it_adds_to_a_strangers_chance(correlation):
    first, other = np.random.default_rng(0).standard_normal((2, 2_000_000), np.float32)
    second, threshold = correlation * first + (1 - correlation**2) ** 0.5 * other, 3.09
    added = np.mean((second > threshold) & (first <= threshold)) / 0.001
    assert added - 0.05 <= added_chance(correlation) < added + 0.2
