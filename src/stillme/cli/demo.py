"""`demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from stillme.cli.options import JsonOption, UnusedGalleryOption
from stillme.cli.output import show, show_json, show_table, tell
from stillme.cli.progress import progress_bars

if TYPE_CHECKING:
    from stillme.evaluation.site.results import Share, SiteExperiment

_NEXT = (
    "Try it on your own photos, of people who have agreed to it:",
    "",
    "  stillme enroll Ada ada.jpg",
    "  stillme verify Ada door.jpg",
    "  stillme identify lobby.jpg",
    "  stillme update",
    "  stillme serve",
)


def demo(
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Run on this model, with no fallback.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Picks people and visits.")] = 0,
    gallery: UnusedGalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """See self-update work on real faces, in under a minute.

    It works in memory, and leaves your gallery alone.
    """
    from stillme.evaluation.demo import DemoModel, choose_model, run_demo
    from stillme.evaluation.report.sites import as_json as counts
    from stillme.vision.orl import orl_folder

    orl_folder()  # without the faces, there is no point in fetching a model
    chosen = choose_model() if model is None else DemoModel.named(model)
    if chosen.fell_back_because is not None:
        tell(
            f"The default model cannot be had: {chosen.fell_back_because}",
            "Running on BSIF instead, the papers' features: no download, but far less accurate.",
            "It gets a milder camera, and is not fit to guard a door.",
            "",
        )
    with progress_bars() as report:
        result = run_demo(chosen, seed=seed, progress=report)
    if as_json:
        show_json(*counts(result), model=chosen)
    else:
        _show(result)


def _show(site: SiteExperiment) -> None:
    from stillme.evaluation.site.results import DAYS

    (outcome,) = site.outcomes.values()
    show(
        f"Model {site.model}, policy {outcome.policy}. Faces: ORL, by AT&T Laboratories Cambridge.",
        "",
        f"1. At each of {len(outcome.runs)} sites, {site.members} members were enrolled from one "
        "clean photo each.",
        f"2. For {DAYS} days they passed a simulated {site.camera} camera, as did some strangers.",
        "3. The gallery updated itself every night, and was never told who was who.",
        "4. `identify` was tested on other photos through that camera, which taught it nothing.",
        "",
    )
    errors = ("missed", "misnamed", "strangers_named", "wrongly_learned")
    rows = [
        (f"day {day}", *(_percent(outcome.share(error, day)) for error in errors))
        for day in (0, 1, 3, 7, 30, DAYS)
    ]
    show_table(("", "members missed", *(error.replace("_", " ") for error in errors[1:])), rows)
    show(
        "",
        "With no learning it stays at day 0. Plain matching against the enrolled photos, at the",
        f"best threshold in hindsight, misses {_percent(site.tuned_missed).strip()}.",
        "",
        *_NEXT,
    )


def _percent(share: Share) -> str:
    return f"{share.rate:5.1%} ({share.cases} of {share.out_of})" if share.out_of else "    -"
