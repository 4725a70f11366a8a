"""`demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from stillme.cli.options import JsonOption, UnusedGalleryOption
from stillme.cli.output import show, show_json, show_table, tell
from stillme.cli.progress import progress_bar

if TYPE_CHECKING:
    from stillme.jobs.demo.trial import Demo, Share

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
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Picks members and noise.")] = 0,
    gallery: UnusedGalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """See self-update work on real faces, in under a minute.

    It uses a gallery in memory, and leaves yours alone.
    """
    from stillme.jobs.demo import DemoModel, choose_model, run_demo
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
    with progress_bar("Reading faces") as report:
        result = run_demo(chosen, seed=seed, progress=report)
    if as_json:
        show_json(result)
    else:
        _show(result)


def _show(result: "Demo") -> None:
    from stillme.jobs.demo.trial import EQUAL_RATE

    show(
        f"Model {result.model.name}, policy {result.policy}. "
        "Faces: ORL, by AT&T Laboratories Cambridge.",
        "",
        f"1. Enrolled {result.members} members from one clean photo each.",
        f"2. For {result.days} days, they and {result.strangers} strangers passed a simulated "
        f"cheap camera: {result.sightings} sightings.",
        "3. The gallery updated itself every evening, and was never told who was who.",
        "4. Errors were counted on other photos through that camera, which taught it nothing.",
        "",
    )
    before, after = result.before, result.after
    measures = {
        "verify: members refused": "members_refused",
        "verify: false claims accepted": "false_claims_accepted",
        "identify: members not named": "members_not_named",
        "identify: strangers named": "strangers_named",
        f"members refused, at {EQUAL_RATE:.1%} false claims": "members_refused_at_equal_rate",
    }
    rows = [
        (title, _percent(getattr(before, name)), _percent(getattr(after, name)))
        for title, name in measures.items()
    ]
    rows += [
        (
            "templates a person",
            f"{before.templates_a_person:5.1f}",
            f"{after.templates_a_person:5.1f}",
        ),
        ("impostors learned", "    -", _percent(result.impostors_learned)),
    ]
    show_table(("", "before", "after"), rows)
    show("", *_NEXT)


def _percent(share: "Share") -> str:
    return f"{share.cases / max(share.out_of, 1):6.1%} ({share.cases:,} of {share.out_of:,})"
