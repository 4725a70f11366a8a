import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from stillme import Gallery, check_policy
from stillme.matching.protocol import Holdings
from stillme.policies import POLICIES
from stillme.policies.protocol import Proposal, Sightings, Snapshot

PAGE = Path(__file__).parents[2] / "docs/policies.md"


def test_every_policy_is_documented():
    page = PAGE.read_text("utf-8")
    assert [name for name in POLICIES if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("page", "name"), [(PAGE, "BestMatch"), (PAGE.with_name("research.md"), "Central")]
)
def test_the_example_policy_keeps_the_contract_and_learns_in_a_gallery(page, name):
    (example,) = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    exec(example, names := {})
    check_policy(policy := names[name]())
    ada = 1 + np.random.default_rng(0).normal(size=(9, 128)) / 2
    with Gallery(":memory:", policy=policy, max_templates=3) as gallery:
        gallery.enroll("Ada", ada[0])
        for face in ada[1:]:
            gallery.identify(face)
            gallery.update()
        assert len(gallery.templates("Ada")) == 3


@pytest.mark.parametrize("record", [Snapshot, Holdings, Sightings, Proposal])
def test_every_field_that_a_policy_meets_is_documented(record):
    page, names = PAGE.read_text("utf-8"), {field.name for field in fields(record)}
    assert {name for name in names if not re.search(f"`{name}[`(]", page)} <= {"excluded"}
