"""Figures as the report writes them."""

from math import isinf, isnan

from stillme.evaluation.intervals import Interval, Summary


def number(value: float) -> str:
    return "–" if isnan(value) else f"{value:.2f}"


def percent(share: float) -> str:
    return number(100 * share)


def percent_with_deviation(share: Summary) -> str:
    return percent(share.mean) + (
        "" if isnan(share.deviation) else f" ± {percent(share.deviation)}"
    )


def points(difference: Interval) -> str:
    mean, low, high = (f"{100 * value:+.2f}".replace("-", "−") for value in difference)
    return mean if isinf(difference.low) else f"{mean} [{low}, {high}]"


def in_words(field: str) -> str:
    return field.replace("_", " ")
