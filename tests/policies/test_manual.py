import re
from pathlib import Path

from stillme.policies import POLICIES

PAGE = Path(__file__).parents[2] / "docs/policies.md"


def test_every_policy_is_documented():
    page = PAGE.read_text("utf-8")
    assert [name for name in POLICIES if f"`{name}`" not in page] == []


def test_the_example_policy_keeps_the_contract():
    (example,) = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["Central"]().name == "central"
