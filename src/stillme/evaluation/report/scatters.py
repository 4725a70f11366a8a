"""Figures of the first run: each person's scores, and what each policy kept."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from stillme.evaluation.report.style import COLOURS, GREY, WIDTH
from stillme.evaluation.results import Experiment, Sketch, Trace

DRAWN_IMPOSTORS = 20_000  # a panel; each person's highest are always among them


def person_scores(experiment: Experiment) -> Figure:
    figure, (blue, red, *_) = Figure(), COLOURS
    for axes, trace in _facets(figure, experiment, columns=3, height=1.7):
        _, owner, scores = trace.counted
        genuine = owner[:, None] == np.arange(scores.shape[1])
        ranked = -np.sort(np.where(genuine, np.inf, -scores), axis=0)
        ranks = np.geomspace(1, len(ranked), max(2, DRAWN_IMPOSTORS // scores.shape[1]))
        impostor = ranked[np.unique(ranks.astype(int)) - 1]
        place = np.broadcast_to(np.arange(scores.shape[1]) + 1.0, impostor.shape)
        axes.plot(place.ravel() - 0.15, impostor.ravel(), ".", color=red, ms=1.2, rasterized=True)
        place = genuine.nonzero()[1] + 1.15
        axes.plot(place, scores[genuine], ".", color=blue, ms=2.2, rasterized=True)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlim(0.2, scores.shape[1] + 0.8)
        axes.grid(False, axis="x")
    figure.supxlabel("Person, numbered as in people.csv", fontsize="medium")
    figure.supylabel("Score", fontsize="medium")
    keys = [_key("Genuine", "o", blue, blue), _key("Impostor", "o", red, red)]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    return figure


def kept_faces(experiment: Experiment, sketch: Sketch) -> Figure:
    figure, place = (
        Figure(),
        dict(zip(sketch.faces.tolist(), range(len(sketch.faces)), strict=True)),
    )
    for axes, trace in _facets(figure, experiment, columns=5, height=1.9):
        for member, colour in zip(sketch.members, COLOURS, strict=False):
            axes.plot(
                *sketch.points[sketch.owner == member].T, ".", color=colour, alpha=0.35, mew=0, ms=5
            )
            kept = np.array([place[face] for face in trace.kept[trace.keepers == member]])
            wrong = sketch.owner[kept] != member
            axes.plot(
                *sketch.points[kept[~wrong]].T,
                "o",
                color=colour,
                mec="black",
                mew=0.5,
                ms=4,
                zorder=3,
            )
            axes.plot(
                *sketch.points[kept[wrong]].T,
                "X",
                color=colour,
                mec="black",
                mew=0.5,
                ms=6,
                zorder=4,
            )
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#bbbbbb")
    keys = [
        _key("Photo", ".", "#aaaaaa", "#aaaaaa"),
        _key("Template", "o", GREY, "black"),
        _key("Template that shows somebody else", "X", GREY, "black"),
    ]
    for member, colour in zip(sketch.members, COLOURS, strict=False):
        keys.append(_key(f"Person {member + 1}", "s", colour, colour))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), columnspacing=1)
    return figure


def _facets(
    figure: Figure, experiment: Experiment, columns: int, height: float
) -> Iterator[tuple[Axes, Trace]]:
    """A titled panel for each policy."""
    count = len(experiment.outcomes)
    rows = -(-count // columns)
    columns = -(-count // rows)
    figure.set_size_inches(WIDTH, height * rows + 0.7)
    for place, (name, outcome) in enumerate(experiment.outcomes.items(), 1):
        if trace := outcome.runs[0].trace:
            yield figure.add_subplot(rows, columns, place, title=name), trace


def _key(label: str, marker: str, face: str, edge: str) -> Line2D:
    return Line2D([], [], ls="", marker=marker, mfc=face, mec=edge, mew=0.5, ms=5, label=label)
