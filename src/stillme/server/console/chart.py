"""Where a person's scores go on their chart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil, floor, isfinite, log10

from stillme.records import Event, Sighting

_TICKS = 5  # at most, between the ends


@dataclass(frozen=True)
class Point:
    """Positions are percentages of the chart's width and height."""

    decision: Event | Sighting
    x: str
    y: str
    threshold_y: str | None
    learned: bool


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    ticks: list[tuple[str, str]]  # position and label


def _sighting_of(decision: Event | Sighting) -> int | None:
    """None when there was no face, or nothing to compare it with, and so no score."""
    return decision.id if isinstance(decision, Sighting) else decision.sighting


def chart_of(decisions: Sequence[Event | Sighting], learned: Collection[int]) -> Chart | None:
    """`learned` holds the sightings that are now templates."""
    shown = sorted(filter(_sighting_of, decisions), key=lambda decision: decision.at)
    if not shown:
        return None
    values = [v for each in shown for v in (each.score, each.threshold) if isfinite(v)]
    ticks, first, last = _ticks(min(values), max(values)), shown[0].at, shown[-1].at

    def x(moment: datetime) -> str:
        return f"{(moment - first) / (last - first) if last > first else 0.5:.2%}"

    def y(value: float) -> str:
        return f"{(ticks[-1] - value) / (ticks[-1] - ticks[0]):.2%}"

    points = [
        Point(
            d,
            x(d.at),
            y(d.score),
            y(d.threshold) if isfinite(d.threshold) else None,
            _sighting_of(d) in learned,
        )
        for d in shown
    ]
    return Chart(points, [(y(tick), f"{tick:g}") for tick in ticks])


def _ticks(low: float, high: float) -> list[float]:
    """Round values that enclose both, at least two of them."""
    least = max(high - low, 0.05) / _TICKS
    power = 10.0 ** floor(log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    start = floor(low / step)
    return [n * step for n in range(start, max(ceil(high / step), start + 1) + 1)]
