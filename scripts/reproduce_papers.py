"""Measure the papers' claims and the default policy, and write docs/result-tables.md.

FACES holds the folders lfw, yale-b, fgnet and orl, each with a folder for every person. A
faces.csv (path, person, order) in one of them gives its photos their order.
"""

import argparse
import sys
from pathlib import Path

from papers.measuring import MODELS, SETS, measure, measure_sites
from papers.page import compare, render
from papers.tables import tables

from stillme.evaluation.cache import default_cache

PAGE = Path(__file__).parents[1] / "docs/result-tables.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--page", type=Path, default=PAGE)
    parser.add_argument("--cache", type=Path, default=default_cache(), help="vectors and outcomes")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if the page is out of date"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        choices=[*SETS, *MODELS, "paper", "drift", "site"],
        help="with --check: the settings that match all of these words",
    )
    arguments = parser.parse_args()
    if (only := set(arguments.only)) and not arguments.check:
        parser.error("--only needs --check, as the page is written whole")
    results = measure(arguments.faces, arguments.cache, only)
    with_sites = only <= {"lfw", "sface", "site"}
    found = [
        *tables(results, measure_sites(arguments.faces, arguments.cache) if with_sites else [])
    ]
    if not arguments.check:
        arguments.page.write_text(render(found), "utf-8")
        return
    compared, differences = compare(arguments.page.read_text("utf-8"), found)
    if not compared:
        parser.error("no setting matches all the words of --only")
    print(*differences, f"{len(differences)} of {compared} cells differ", sep="\n")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
