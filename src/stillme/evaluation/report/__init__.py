"""An evaluation as files: a page to read, and its figures and numbers beside it."""

import re
from pathlib import Path
from tempfile import TemporaryFile

from stillme.errors import InputError
from stillme.evaluation.report import data
from stillme.evaluation.results import Evaluation

PAGE = "report.html"
_TABLES = ("summary", "cycles", "comparisons", "people", "unusable", "days", "ablation", "groups")
FILES = (PAGE, "results.json", "scores.npz", *(f"{table}.csv" for table in _TABLES))
_NUMBERED = re.compile(r"(experiment|site)-\d+-[a-z]+\.(svg|pdf|tex)")


def prepare_folder(folder: Path) -> None:
    """Fail before the work is done, and never write over files that are not an earlier report's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
        theirs = [file.relative_to(folder) for file in _report_files(folder)]
        if theirs and not data.is_ours(folder / "results.json"):
            raise FileExistsError(f"it holds a {theirs[0]} that is not from an evaluation")
    except OSError as error:
        raise InputError(f"cannot write the report to {folder}: {error}") from error


def write_report(evaluation: Evaluation, folder: Path) -> Path:
    """Returns the page. No file holds a photo or a face vector."""
    from stillme.evaluation.report.page import write_page

    prepare_folder(folder)
    try:
        for stale in _report_files(folder):
            if stale.name != "results.json":  # it marks the folder as a report's
                stale.unlink()
        data.write_json(evaluation, folder / "results.json")
        data.write_tables(evaluation, folder)
        if evaluation.options.raw_scores:
            data.write_scores(evaluation, folder / "scores.npz")
        write_page(evaluation, folder / PAGE)
    except OSError as error:
        raise InputError(f"cannot write the report to {folder}: {error}") from error
    return folder / PAGE


def _report_files(folder: Path) -> list[Path]:
    """Those that exist under the names that a report uses."""
    parts = [*folder.glob("figures/*"), *folder.glob("tables/*")]
    numbered = [file for file in parts if _NUMBERED.fullmatch(file.name)]
    return [folder / name for name in FILES if (folder / name).exists()] + numbered
