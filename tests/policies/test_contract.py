import itertools
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from stillme import Gallery
from stillme.errors import PolicyError
from stillme.matching.scorers import SCORERS, find_scorer
from stillme.policies import POLICIES, find_policy
from stillme.policies.contract import check_policy
from stillme.policies.frozen import Frozen
from stillme.policies.kmeans import Kmeans
from stillme.policies.protocol import Move, Proposal
from stillme.policies.self_update import SelfUpdate


@pytest.mark.parametrize("name", [*POLICIES, "kmeans+far=0+claimed", "pca+claimed"])
def test_every_policy_keeps_the_contract(name):
    policy = find_policy(name)
    assert policy.name == name
    check_policy(policy)


@pytest.mark.parametrize("scorer", SCORERS)
def test_a_policy_works_with_any_scorer(scorer):
    policy = find_policy("mdist")
    policy.scorer = find_scorer(scorer)
    check_policy(policy)


class Hoarder(SelfUpdate):
    capped = True


class Forgetful(Frozen):
    def update(self, snapshot, state):
        return Proposal(drop=[Move(0, "why not")])


class Fickle(Frozen):
    calls = itertools.count()

    def update(self, snapshot, state):
        return Proposal(state={"calls": np.array(next(self.calls))})


class Meddler(Frozen):
    def update(self, snapshot, state):
        snapshot.holdings.vectors[:] *= -1
        return Proposal()


class Deaf(Kmeans):
    def update(self, snapshot, state):
        return super().update(replace(snapshot, excluded=frozenset()), state)


class Pickler(Frozen):
    def rebuild(self, snapshot):
        return {"things": np.array([object()])}


class Greedy(Frozen):
    def choose(self, faces, cap, required):
        return np.ones(len(faces), bool)


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        (Hoarder, "kept more than"),
        (Forgetful, "without a template"),
        (Fickle, "two answers"),
        (Meddler, "changed its input"),
        (Deaf, "not permitted"),
        (Pickler, "other than arrays"),
        (Greedy, "under a cap of 1"),
    ],
)
def test_the_contract_names_the_broken_promise(policy, complaint):
    with pytest.raises(PolicyError, match=complaint):
        check_policy(policy())


def changed(**members):
    return type("Mine", (Frozen,), members)()


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        (SimpleNamespace(name="mine", update=print), "no scorer, capped, rebuild, choose"),
        (Frozen, "pass an instance"),
        (changed(name=None), "name must be text"),
        (changed(choose=None), "choose is not a method"),
        (changed(scorer="nearest"), "scorer must be an object"),
        (changed(scorer=SCORERS["nearest"]), "scorer must be an object"),
        (changed(update=lambda *_: None), "returned NoneType, not a Proposal"),
    ],
)
def test_an_incomplete_policy_is_explained(policy, complaint):
    with pytest.raises(PolicyError, match=complaint):
        check_policy(policy)


def test_a_gallery_refuses_an_incomplete_policy_before_it_makes_a_file(tmp_path):
    with pytest.raises(PolicyError, match="it has no scorer"):
        Gallery(tmp_path / "g.db", policy=SimpleNamespace(name="mine", update=print))
    assert not list(tmp_path.iterdir())


def test_a_parameter_takes_the_type_of_its_default(monkeypatch):
    def make(count=1, share=0.5, rule="mean", strict=False):
        return changed(given=(count, share, rule, strict))

    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(make=make))
    policy = find_policy("mine:make+count=3+share=1+rule=median+strict")
    assert repr(policy.given) == "(3, 1.0, 'median', True)"
    with pytest.raises(PolicyError, match="count needs a value"):
        find_policy("mine:make+count")


def test_a_parameter_may_name_a_type_that_only_a_type_checker_imports(monkeypatch):
    def make(share: Fraction = 0.5):  # noqa: F821
        return changed(given=share)

    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(make=make))
    assert find_policy("mine:make+share=0.25").given == 0.25


def test_a_policy_is_found_by_module_and_class():
    assert isinstance(find_policy("stillme.policies.kmeans:Kmeans"), Kmeans)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("k-means", "choose from anchored"),
        (":Kmeans", "choose from anchored"),
        ("no_such_module:Thing", "No module named"),
        ("stillme.policies.kmeans:Nothing", "no attribute"),
        ("collections:Counter", "is not a policy"),
        ("kmeans+far=2", "from 0 to 0.5"),
        ("kmeans+far=low", "cannot load"),
        ("kmeans+loud", "loud"),
    ],
)
def test_a_bad_name_is_explained(name, complaint):
    with pytest.raises(PolicyError, match=complaint):
        find_policy(name)
