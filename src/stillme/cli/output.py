"""Results go to stdout, and messages to stderr. Control characters are escaped."""

import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from stillme.errors import InputError

NOT_ACCEPTED, ERROR = 1, 2  # exit codes

# Control characters, marks that reverse the direction of a line, and bytes that were not text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_IN_COMMAND_TERMS = {
    "`face`": "--face",
    "`drop_missing`": "--drop-missing",
    "force it if": "use --force if",
    "pass it again as Gallery(..., policy=...)": "name it in STILLME_POLICY",
}


def show(*lines: str) -> None:
    """Results, for a person to read."""
    print("\n".join(map(harmless, lines)), flush=True)


def tell(*lines: str) -> None:
    """Messages that are not results."""
    print("\n".join(map(harmless, lines)), file=sys.stderr, flush=True)


def complain(message: str, kind: str = "error") -> None:
    for library, command in _IN_COMMAND_TERMS.items():
        message = message.replace(library, command)
    tell(f"{kind}: {message}")


def show_json(*records: Any, **more: Any) -> None:
    """One line: the fields of dataclasses and mappings, then `more`."""
    line: dict[str, Any] = {}
    for record in (*records, more):
        line |= _as_json(record)
    print(json.dumps(line, allow_nan=False), flush=True)


def show_outcome(sentence: str, as_json: bool, *records: Any, **facts: Any) -> None:
    if as_json:
        show_json(*records, **facts)
    else:
        show(sentence)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, never wrapped or cut, so that `grep` and `less` work on them."""
    values = list(rows)
    table = [[harmless(cell(value)) for value in row] for row in (headings, *values)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    numeric = [any(type(row[n]) in (int, float) for row in values) for n in range(len(widths))]
    lines = []
    for row in table if any(headings) else table[1:]:
        gaps = (" " * (width - _width(text)) for width, text in zip(widths, row, strict=True))
        columns = zip(row, gaps, numeric, strict=True)
        lines.append("  ".join(g + text if right else text + g for text, g, right in columns))
    if any(headings) and sys.stdout.isatty():
        lines[0] = f"\x1b[1m{lines[0]}\x1b[0m"
    print("\n".join(line.rstrip() for line in lines), flush=True)


def show_records(
    records: Sequence[Any], columns: Sequence[str], as_json: bool, *, if_none: str
) -> None:
    """Dataclasses: whole as JSON Lines, or the fields in `columns` as a table."""
    if as_json:
        for record in records:
            show_json(record)
    elif records:
        headings = [column.replace("_", " ") for column in columns]
        show_table(headings, ([getattr(r, column) for column in columns] for r in records))
    else:
        tell(if_none)


def show_facts(
    records: Sequence[Any], facts: Sequence[str], as_json: bool, *, if_none: str
) -> None:
    """As `show_records`, for records that hold more than may be shown."""
    if as_json:
        for record in records:
            show_json(facts_of(record, facts))
    else:
        show_records(records, facts, False, if_none=if_none)


def facts_of(record: Any, facts: Sequence[str]) -> dict[str, Any]:
    return {fact: getattr(record, fact) for fact in facts}


def show_secret(sentence: str, secret: str, as_json: bool, facts: Mapping[str, Any]) -> None:
    """Without --json, the secret is alone on stdout, for a script to capture."""
    if as_json:
        show_json(facts, secret=secret)
    else:
        tell(sentence)
        show(secret)


def cell(value: Any) -> str:
    """A value as a table shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, datetime):
        try:
            value = value.astimezone()
        except OverflowError, ValueError:  # the last day of 9999 has no local time
            return str(value)
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, tuple):
        return ",".join(map(cell, value))
    return "-" if value is None else str(value)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def require_consent(action: str, given: bool) -> None:
    """Before something that cannot be undone."""
    if given:
        return
    if not sys.stdin.isatty():
        raise InputError(f"this would {action} permanently: add --yes to go ahead")
    print(harmless(f"This will {action} permanently. Go ahead? [y/N] "), end="", file=sys.stderr)
    sys.stderr.flush()
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("nothing was changed")


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _as_json(value: Any) -> Any:
    """JSON has no infinity, so a threshold that accepts nobody is null. Vectors are left out."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime):
        return value.isoformat()
    if is_dataclass(value):
        value = {f.name: getattr(value, f.name) for f in fields(value) if f.name != "vector"}
    if isinstance(value, Mapping):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return _as_json(value.tolist()) if hasattr(value, "tolist") else str(value)
