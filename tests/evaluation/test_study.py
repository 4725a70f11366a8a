import csv
import json
import re
import shutil
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

from stillme.cli import main
from stillme.errors import StillmeError
from stillme.evaluation import evaluate
from stillme.evaluation.metrics import equal_error, split_scores
from stillme.evaluation.report.data import outcome_from_json
from stillme.evaluation.report.latex import escape
from stillme.evaluation.report.verdict import verdict
from stillme.policies import POLICIES
from stillme.policies.mdist import Mdist
from tests.evaluation.sets import write_set

HOSTILE = "=<script>$\\nope$</script>"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    names = [f"@Zoë {n}" for n in range(13)]
    return write_set(tmp_path_factory.mktemp("set") / "<i>.npz", noise=1.6, names=names)


@pytest.fixture(scope="module")
def report(dataset, tmp_path_factory):
    own, out = Mdist(), tmp_path_factory.mktemp("report")
    own.name = HOSTILE
    return evaluate(dataset, out, policies=["mean", own], p=3, runs=3, raw_scores=True), out


def rows(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def test_the_page_opens_with_a_verdict_stands_alone_and_keeps_text_as_text(report):
    evaluation, out = report
    page, tags, parser = (out / "report.html").read_text(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not {"script", "i", "link"} & {tag for tag, _ in tags}
    assert [each["src"][:18] for _, each in tags if "src" in each] == ["data:image/svg+xml"] * 5
    assert page.index('class="verdict"') < page.index("<table") < page.index("<img")
    assert "2 people with 21 usable photos" in evaluation.notes[0] in page


def test_every_figure_is_also_a_pdf_with_fonts_that_publishers_take(report):
    figures = list(report[1].glob("figures/*.svg"))
    assert len(figures) == 5
    for figure in figures:
        pdf = figure.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/CIDFontType2" in pdf
        assert b"/Type3" not in pdf


def test_the_latex_table_has_the_measured_figures_and_keeps_text_as_text(report):
    evaluation, out = report
    table = (out / "tables/experiment-1-summary.tex").read_text()
    mean, deviation = evaluation.experiments[0].outcomes["mean"].spread("fnmr")
    assert rf"mean & {100 * mean:.2f} $\pm$ {100 * deviation:.2f} &" in table
    assert r"\textgreater{}\$\textbackslash{}nope\$\textless{}" in table
    assert table.isascii()
    assert {row.count(" & ") for row in table.splitlines() if row.endswith(r"\\")} == {5}
    assert escape("≥26") == r"$\geq$26"
    assert escape("[a_b] 5%\n&") == r"{[}a\_b] 5\% \&"


def test_the_tables_hold_the_measured_figures_and_no_formula(report):
    evaluation, out = report
    (experiment,) = evaluation.experiments
    summary = rows(out / "summary.csv")
    assert [row["policy"] for row in summary] == ["frozen", "mean", "'" + HOSTILE]
    assert float(summary[1]["eer"]) == pytest.approx(experiment.outcomes["mean"].spread("eer").mean)
    assert len(rows(out / "cycles.csv")) == 3 * 3 * 6
    assert all(row["person"].startswith("'@Zoë") for row in rows(out / "people.csv"))
    first = rows(out / "comparisons.csv")[0]
    assert float(first["low"]) == pytest.approx(experiment.difference("frozen", "mean", "eer").low)


def test_raw_scores_give_the_reported_eer(report):
    evaluation, out = report
    with np.load(out / "scores.npz") as saved:
        eer, _ = equal_error(*split_scores(saved["0/1/2/4/scores"], saved["0/1/2/4/owner"]))
    assert eer == evaluation.experiments[0].outcomes["mean"].values("eer", cycle=4)[2]


def test_the_json_repeats_the_run(report):
    saved = json.loads((report[1] / "results.json").read_text())
    again = evaluate(**saved["repeat"] | {"policies": saved["repeat"]["policies"][:2]})
    before = outcome_from_json(saved["experiments"][0]["outcomes"][1])
    assert again.experiments[0].outcomes["mean"].values("auc") == before.values("auc")
    assert again.readings[0].checksum == saved["readings"][0]["checksum"]


@pytest.mark.parametrize(
    ("policy", "options", "opening"),
    [
        ("mean", {"update_far": 0.01}, "learning helps"),
        (
            "dend",
            {"runs": 3, "update_far": 0.5, "labelling": "claimed", "false_claims": 1},
            "learning does harm",
        ),
        ("mean", {"runs": 1}, "One run cannot tell"),
        ("mean", {"guarded": True, "runs": 2}, "learning makes no clear difference"),
        ("frozen", {"runs": 1}, "With no update"),
    ],
)
def test_the_verdict_follows_the_interval(dataset, policy, options, opening):
    options = {"scorer": "pooled", "protocols": "paper"} | options
    evaluation = evaluate(dataset, policies=policy, p=2, **options)
    assert opening in verdict(evaluation.experiments[0], evaluation.options).split(" (")[0]


def test_by_default_every_policy_runs_that_can(dataset):
    evaluation = evaluate(dataset, p=2, runs=1)
    assert [experiment.protocol for experiment in evaluation.experiments] == ["paper", "drift"]
    assert set(evaluation.policies) == set(POLICIES) - {"context"}
    assert all(set(each.ablations) == {"anchored", each.best} for each in evaluation.experiments)
    assert evaluation.notes == ("Left out: context needs photos, not vectors.",)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"protocols": "paper"}, "42 usable photos"),
        ({"protocols": "papers"}, "paper, drift, own or site"),
        ({"policies": "context"}, "needs photos"),
        ({"policies": [Mdist(), Mdist()]}, "two policies are named"),
        ({"models": "bsif"}, "makes 36864 values"),
        ({"models": ["sface", "facenet"]}, "one model"),
        ({"scorer": "best"}, "no scorer"),
        ({"policies": [Mdist]}, "pass an instance"),
        ({"batches": 0}, "batches must be"),
        ({"protocols": "own"}, "needs a list with a `split` column"),
        ({"runs": 0}, "runs must be"),
        ({"p": 0}, "from 1 to 64"),
        ({"rounds": 3}, "no option 'rounds'"),
    ],
)
def test_a_mistake_is_explained(dataset, options, complaint):
    with pytest.raises(StillmeError, match=complaint):
        evaluate(dataset, **options)


@pytest.mark.parametrize("name", ["people.csv", "figures/experiment-1-mine.pdf"])
def test_somebody_elses_file_is_not_written_over(dataset, tmp_path, name):
    (tmp_path / "figures").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(StillmeError, match=re.escape(f"holds a {name}")):
        evaluate(dataset, tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_the_command_on_photos_with_a_policy_of_ones_own(tmp_path, orl, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    listed = [f"{orl(who, n)},{who},{n}" for who in range(1, 7) for n in range(1, 8)]
    (tmp_path / "list.csv").write_text("\n".join(["path,person,order", *listed, "gone.jpg,1,9"]))
    (tmp_path / "my_own.py").write_text(
        "from stillme.policies.fifo import Fifo\nclass Mine(Fifo):\n    method = 'mine'\n"
    )
    command = "evaluate list.csv --out out --model bsif --cropped --no-cache --runs 2 -p 1"
    assert (
        main([*command.split(), "--protocol=paper", "--policy=context,my_own:Mine", "--json"]) == 0
    )
    printed = capsys.readouterr()
    lines = {line["policy"]: line for line in map(json.loads, printed.out.splitlines())}
    assert set(lines) == {"frozen", "context", "mine"}
    assert lines["context"]["templates"] > lines["mine"]["templates"] == 6
    assert 0 < lines["frozen"]["eer"] < 0.3
    assert "no usable face in 1 sample" in printed.err
    assert "my_own:Mine" in (tmp_path / "out/results.json").read_text()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 1])
def test_every_policy_runs_on_the_smallest_set(tmp_path, noise):
    smallest = write_set(tmp_path / "two.npz", people=2, photos=7, noise=noise, passers=0)
    paper, drift = evaluate(smallest, p=1, runs=2).experiments
    assert (paper.people, drift.people, drift.strangers) == (2, 1, 1)
    for outcome in (*paper.outcomes.values(), *drift.outcomes.values()):
        assert 0 <= outcome.spread("eer").mean <= 0.5


@pytest.mark.filterwarnings("error")
def test_a_report_of_no_errors_at_all_replaces_an_earlier_one(tmp_path, report):
    out = shutil.copytree(report[1], tmp_path / "out")
    perfect = write_set(tmp_path / "two.npz", people=2, photos=7, noise=0, passers=0)
    evaluate(perfect, out, policies="frozen", protocols="drift", runs=1)
    assert "is 0.00%" in (out / "report.html").read_text()
    assert not (out / "scores.npz").exists()
    assert not (out / "tables/experiment-1-ablation.tex").exists()
