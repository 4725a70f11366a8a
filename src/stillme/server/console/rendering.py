"""The templates, and how values are written in them. Everything is escaped."""

from base64 import b64encode
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from math import isfinite
from typing import Any

from jinja2 import Environment, PackageLoader

_RECENT = timedelta(days=182)  # an older date is written with its year


def render(template: str, values: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(values)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _score(value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if isfinite(value) else "not set"


def _one_in(rate: float) -> str:
    return f"{1 / rate:,.0f}"


def _site_time(moment: datetime) -> str:
    """In the server's time zone, as are the days that pages filter and count by."""
    local, recent = moment.astimezone(), abs(datetime.now(UTC) - moment) < _RECENT
    return f"{local.day} {local:%b}{'' if recent else f' {local.year}'}, {local:%H:%M}"


def _fact(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{name} {_fact(each)}" for name, each in value.items()]
    if isinstance(value, list):
        return ", ".join(map(_fact, value)) or "none"
    if isinstance(value, float):
        return f"{value:.10f}".rstrip("0").removesuffix(".")
    return "none" if value is None else str(value)


def _data_url(crop: bytes) -> str:
    """For a face that is not stored, and so has no address."""
    return f"data:image/jpeg;base64,{b64encode(crop).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("stillme.server.console"), autoescape=True, lstrip_blocks=True
    )
    environment.filters.update(
        counted=counted,
        number="{:,}".format,
        score=_score,
        data_url=_data_url,
        one_in=_one_in,
        fact=_fact,
        site_time=_site_time,
    )
    return environment
