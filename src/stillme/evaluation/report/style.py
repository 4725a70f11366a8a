"""What the figures have in common: type, colours, and which policies share a panel."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stillme.evaluation.results import BASELINE, Experiment, Outcome

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#666666"
WIDTH, COLUMN_WIDTH = 9.6, 3.4  # inches; the second fits a two-column paper
_MARKERS = "os^DvpX"  # one more than the colours, so that no pair repeats in a long sweep
_FAMILIES = {
    "Clustering and editing": ("kmeans", "cmeans", "mdist", "dend"),
    "No cap": ("self-update", "pca", "context", "risk"),
    "Replacement": ("fifo", "lfu", "lru", "random"),
}
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.2,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,  # TrueType; publishers refuse Type 3 fonts
    "svg.hashsalt": "stillme",
    "text.parse_math": False,  # a policy's name is text, whatever signs it holds
    "text.usetex": False,
}


class Line(NamedTuple):
    outcome: Outcome
    colour: str
    marker: str
    dashes: str = "-"


class Panel(NamedTuple):
    title: str
    lines: list[Line]


def panels(experiment: Experiment) -> list[Panel]:
    """A few policies each, by family when there are many, with no update in grey in every one."""
    rivals = [outcome for name, outcome in experiment.outcomes.items() if name != BASELINE]
    families: dict[str, list[Outcome]] = {} if rivals else {"": []}
    for outcome in rivals:
        homes = (
            title for title, names in _FAMILIES.items() if outcome.policy.split("+")[0] in names
        )
        title = next(homes, "Default and others") if len(rivals) > len(COLOURS) else ""
        families.setdefault(title, []).append(outcome)
    baseline = Line(experiment.outcomes[BASELINE], GREY, "", "--")
    return [
        Panel(title, [baseline, *map(Line, members, cycle(COLOURS), cycle(_MARKERS))])
        for title, members in families.items()
    ]


def legend_above(axes: Axes, panel: Panel) -> None:
    labels = [line.outcome.policy for line in panel.lines]
    axes.legend(
        axes.lines[: len(labels)],
        labels,
        title=panel.title,
        title_fontproperties={"weight": "bold"},
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        columnspacing=1,
    )


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS):
        yield


def render(figure: Figure) -> tuple[bytes, bytes]:
    """As SVG and PDF, without dates, so that the same results give the same files."""
    svg, pdf = BytesIO(), BytesIO()
    figure.savefig(svg, format="svg", dpi=160, metadata={"Date": None})
    figure.set_layout_engine("none")  # keeps the layout, which takes half of the time
    figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return svg.getvalue(), pdf.getvalue()
