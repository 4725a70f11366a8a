"""The templates, and how values are written in them. Everything is escaped."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from math import isfinite
from typing import Any

from jinja2 import Environment, PackageLoader

_IN_CONSOLE_TERMS = {
    "; force it if that is intended": "",
    ", or force it if that is intended": "",
    "; force it if it is a live face": "",
    "`merge` joins two people": "if they are one person, merge them",
}


def render(template: str, values: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(values)


def in_console_terms(message: str) -> str:
    for library, console in _IN_CONSOLE_TERMS.items():
        message = message.replace(library, console)
    return message


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _score(value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if isfinite(value) else "not set"


def _one_in(rate: float) -> str:
    return f"{1 / rate:,.0f}"


def _fact(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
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
    )
    return environment
