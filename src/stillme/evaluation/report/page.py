"""The report's page, with its figures inside, and the same figures and tables as files."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from stillme.evaluation.options import Options
from stillme.evaluation.report import curves, scatters
from stillme.evaluation.report.data import software
from stillme.evaluation.report.latex import tabular
from stillme.evaluation.report.style import house_style, render
from stillme.evaluation.report.tables import Table, detail_tables, main_tables, site_tables
from stillme.evaluation.report.verdict import site_verdict, verdict
from stillme.evaluation.results import Evaluation, Experiment
from stillme.evaluation.site.results import SiteExperiment


class Drawing(NamedTuple):
    name: str
    caption: str
    figure: Figure


class Image(NamedTuple):
    caption: str
    address: str


class Section(NamedTuple):
    experiment: Experiment | SiteExperiment
    verdict: str
    tables: list[Table]
    details: list[Table]
    images: list[Image]


def write_page(evaluation: Evaluation, file: Path) -> None:
    folder, options = file.parent, evaluation.options
    for part in ("figures", "tables"):
        (folder / part).mkdir(exist_ok=True)
    with house_style():
        experiments = [
            _section(experiment, options, folder, f"experiment-{number}")
            for number, experiment in enumerate(evaluation.experiments, 1)
        ]
        sites = [
            _site_section(site, folder, f"site-{number}")
            for number, site in enumerate(evaluation.sites, 1)
        ]
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("page.html").render(
        evaluation=evaluation,
        name=Path(*Path(evaluation.dataset).parts[-2:]),
        options=options,
        settings=asdict(options) | software(),
        experiments=experiments,
        sites=sites,
    )
    file.write_text(page, "utf-8", errors="backslashreplace")


def _section(experiment: Experiment, options: Options, folder: Path, stem: str) -> Section:
    tables, details = main_tables(experiment, options), detail_tables(experiment, options)
    _save_tables([*tables, *details], experiment.title, folder, stem)
    images = _save_figures(_drawings(experiment), folder, stem)
    return Section(experiment, verdict(experiment, options), tables, details, images)


def _site_section(site: SiteExperiment, folder: Path, stem: str) -> Section:
    _save_tables(tables := site_tables(site), site.title, folder, stem)
    caption = (
        "Members missed, strangers named and templates wrongly learned, day by day, over all "
        "runs. Day 0 is the enrolled faces alone."
    )
    images = _save_figures([Drawing("days", caption, curves.against_day(site))], folder, stem)
    return Section(site, site_verdict(site), tables, [], images)


def _save_tables(tables: list[Table], title: str, folder: Path, stem: str) -> None:
    for table in tables:
        (folder / f"tables/{stem}-{table.name}.tex").write_text(tabular(table, title), "utf-8")


def _save_figures(drawings: Iterable[Drawing], folder: Path, stem: str) -> list[Image]:
    images = []
    for name, caption, figure in drawings:
        svg, pdf = render(figure)
        (folder / f"figures/{stem}-{name}.svg").write_bytes(svg)
        (folder / f"figures/{stem}-{name}.pdf").write_bytes(pdf)
        images.append(Image(caption, f"data:image/svg+xml;base64,{b64encode(svg).decode()}"))
    return images


def _drawings(experiment: Experiment) -> Iterator[Drawing]:
    yield Drawing(
        "errors",
        "Errors as batches are learned: the mean over runs, with a band of one standard "
        "deviation. The dashed line is no update.",
        curves.headline_against_batch(experiment),
    )
    yield Drawing(
        "batches",
        "The same for all error rates, impostors, matching time and storage.",
        curves.against_batch(experiment),
    )
    yield Drawing(
        "det",
        "DET curves on the counted batches: the mean over runs, with the middle half of the runs "
        "as a band. A curve ends where no genuine score is missed any more.",
        curves.det_curves(experiment),
    )
    yield Drawing(
        "scores",
        "Genuine and impostor scores for each person, on the first run's counted batches. Lower "
        "impostor scores are thinned. Scales differ between scorers.",
        scatters.person_scores(experiment),
    )
    if experiment.sketch:
        yield Drawing(
            "kept",
            "What each policy kept in the first run, for the people who look most alike, on their "
            "first two principal components. A running mean is drawn at its latest sighting.",
            scatters.kept_faces(experiment, experiment.sketch),
        )
