import sys
from types import SimpleNamespace

import pytest

from stillme.errors import StillmeError
from stillme.evaluation import Options, evaluate
from stillme.evaluation.lineup import line_up
from stillme.policies.fifo import Fifo
from stillme.policies.mdist import Mdist
from tests.evaluation.sets import write_set


class Mine(Fifo):
    method = "mine"

    def __init__(self, rate=0.0, size=1):
        super().__init__()
        self.far, self.size = rate, size


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", SimpleNamespace(Mine=Mine))


@pytest.mark.parametrize(
    ("asked", "names"),
    [
        (["mdist+far=0/0.001/0.01", "mdist"], ["mdist+far=0", "mdist", "mdist+far=0.01"]),
        (["own:Mine+size=2"], ["mine"]),
        (["own:Mine", "own:Mine+size=2", "own:Mine"], ["mine", "mine+size=2"]),
        (["own:Mine+rate=0.1+size=2/3"], ["mine+size=2", "mine+size=3"]),
        ([Mine(size=2), Mine(size=3)], ["mine+size=2", "mine+size=3"]),
        ([Mdist(), Mdist(far=0)], ["mdist", "mdist+far=0"]),
    ],
)
def test_settings_of_one_policy_get_names_of_their_own(asked, names):
    assert list(line_up(asked, Options())) == names


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        ([Mine(), Mine()], "two policies are named 'mine'"),
        (["anchored" + "+margin=1/2/3/4" * 4], "256 settings"),
        (["mdist+far=0/"], "far needs a value"),
    ],
)
def test_a_bad_sweep_is_explained(asked, complaint):
    with pytest.raises(StillmeError, match=complaint):
        line_up(asked, Options())


def test_a_sweep_measures_each_setting_and_can_be_repeated(tmp_path):
    dataset = write_set(tmp_path / "set.npz", noise=2.5)
    found = evaluate(dataset, policies="own:Mine+rate=0/0.5", protocols="drift", runs=1)
    outcomes = found.experiments[0].outcomes
    strict, loose = (outcomes[f"mine+rate={rate}"].spread("impostors").mean for rate in (0, 0.5))
    assert strict < loose
    assert found.policies == ("frozen", "own:Mine+rate=0", "own:Mine+rate=0.5")
