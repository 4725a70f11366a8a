"""`stillme evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from stillme.cli.options import ClusterOption, JsonOption
from stillme.cli.output import count, show, show_json, show_table, tell
from stillme.cli.progress import progress_bars
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.evaluation import Evaluation
    from stillme.evaluation.report.tables import Table

Names = list[str] | None


def evaluate(
    dataset: Annotated[Path, Argument(help="A folder of person folders, a CSV list or an .npz.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the report.")],
    policy: Annotated[
        Names,
        Option(
            metavar="NAMES",
            help="Built-in, or module:Class; sweep as mdist+far=0/0.01. Default: all; for site, "
            "anchored.",
        ),
    ] = None,
    model: Annotated[
        Names, Option(metavar="NAMES", help="Default: sface; none for an .npz.")
    ] = None,
    protocol: Annotated[
        Names, Option(metavar="NAMES", help="paper, drift, own, site. Default: paper, drift.")
    ] = None,
    p: Annotated[
        Names,
        Option("--max-templates", "-p", metavar="NUMBERS", help="Templates a person. Default: 6."),
    ] = None,
    members: Annotated[
        Names, Option(metavar="NUMBERS", help="Site protocol: sizes of site. Default: 1, 4, 18.")
    ] = None,
    camera: Annotated[str, Option(help="Site protocol: cheap, mild or none.")] = "cheap",
    runs: Annotated[int, Option(help="Random splits.")] = 10,
    batches: Annotated[int, Option(help="Batches to learn, in paper and drift.")] = 5,
    seed: Annotated[int, Option(help="Of the splits.")] = 0,
    cropped: Annotated[bool, Option("--cropped", help="The photos are tight crops.")] = False,
    scorer: Annotated[str | None, Option(help="Match every policy with this one.")] = None,
    false_accept_rate: Annotated[float, Option(help="Also the FMR for FNMR.")] = 0.001,
    update_far: Annotated[
        float | None, Option(help="Of the papers' threshold; 0 is zeroFAR.")
    ] = None,
    labelling: Annotated[str, Option(help="nearest or claimed.")] = "nearest",
    false_claims: Annotated[float, Option(help="The share of false claims.")] = 0.1,
    guarded: Annotated[
        bool, Option("--guarded", help="Run the papers' policies as if live.")
    ] = False,
    ordered: Annotated[bool, Option("--ordered", help="Paper protocol in time order.")] = False,
    test_next: Annotated[bool, Option("--test-next", help="Test on the next batch.")] = False,
    full_length_runs: Annotated[int, Option(help="Runs that keep long vectors whole.")] = 1,
    raw_scores: Annotated[bool, Option("--raw-scores", help="Also write scores.npz.")] = False,
    cache: Annotated[Path | None, Option(metavar="DIR", help="Keep vectors here.")] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Keep no vectors.")] = False,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure whether self-update helps on labelled photos.

    Options that take several values may be repeated, or given a list with commas.
    """
    from stillme import evaluation

    policies = _listed(policy)
    if any(":" in name for name in policies):
        sys.path.append(str(Path.cwd()))  # an installed command does not look there by itself
    with progress_bars() as progress:
        found = evaluation.evaluate(
            dataset,
            out,
            models=_listed(model),
            policies=policies,
            cache=False if no_cache else cache or True,
            cluster=cluster,
            progress=progress,
            protocols=_listed(protocol) or evaluation.Options.protocols,
            p=_numbers("-p", p) or evaluation.Options.p,
            members=_numbers("--members", members) or evaluation.Options.members,
            camera=camera,
            runs=runs,
            batches=batches,
            seed=seed,
            cropped=cropped,
            scorer=scorer,
            false_accept_rate=false_accept_rate,
            update_far=update_far,
            labelling=labelling,
            false_claims=false_claims,
            guarded=guarded,
            ordered=ordered,
            test_next=test_next,
            full_length_runs=full_length_runs,
            raw_scores=raw_scores,
        )
    _present(found, out, as_json)


def _listed(values: Names) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _numbers(option: str, values: Names) -> list[int]:
    if not all(value.isdecimal() for value in _listed(values)):
        raise InputError(f"{option} takes whole numbers, not {', '.join(_listed(values))}")
    return [*map(int, _listed(values))]


def _present(found: Evaluation, out: Path, as_json: bool) -> None:
    from stillme.evaluation.report import PAGE, data, sites
    from stillme.evaluation.report.tables import main_tables, site_tables
    from stillme.evaluation.report.verdict import site_verdict, verdict

    for experiment in found.experiments:
        if as_json:
            for line in data.summary_lines(experiment):
                show_json(line)
        else:
            tables = main_tables(experiment, found.options)
            _show(experiment.title, verdict(experiment, found.options), tables)
    for site in found.sites:
        if as_json:
            for line in sites.as_json(site):
                show_json(line)
        else:
            _show(site.title, site_verdict(site), site_tables(site))
    for model, frames in {
        site.model: site.faceless for site in found.sites if site.faceless
    }.items():
        tell(f"{model}: no face in {count(frames, 'frame')} of the camera's; they are left out")
    for reading in found.readings:
        if reading.unusable:
            lost = count(len(reading.unusable), "sample")
            tell(f"{reading.model}: no usable face in {lost}; see {out / 'unusable.csv'}")
    tell(*found.notes, f"The report is {out / PAGE}")


def _show(title: str, verdict: str, tables: list[Table]) -> None:
    show(title, verdict, "")
    for table in tables:
        show(table.caption)
        show_table(table.header, table.rows)
        show("")
