import doctest
import importlib
import re
import shutil
from pathlib import Path

import pytest

from stillme.records import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text()
]


def test_the_readmes_example_runs(models, orl, tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    for name, photo in {"ada": orl(1, 1), "door": orl(1, 3), "lobby": orl(2, 1)}.items():
        shutil.copy(photo, tmp_path / f"{name}.jpg")
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    welcome, stranger, lesson = capsys.readouterr().out.splitlines()
    assert (welcome, lesson) == ("Welcome, Ada", "learned a face of Ada")
    assert stranger.startswith("unknown Box(")


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_in_docstrings_run(module):
    result = doctest.testmod(importlib.import_module(module))
    assert result.attempted and not result.failed


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, link))
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]


def test_the_readmes_figures_are_those_of_the_measured_table():
    rows = re.findall(r"(?:\| [\d.]+ )+\|$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    measured = "".join(page.read_text("utf-8") for page in PAGES[1:])
    assert rows and not [row for row in rows if row not in measured]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "library.md").read_text()
    assert not [name for name in vars(Settings()) if f"`{name}`" not in page]
