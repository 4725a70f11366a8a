"""Models by name: the built-in rows of `data/models.toml`, and users' files of the same form."""

import tomllib
from dataclasses import fields
from functools import cache
from math import isfinite
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from stillme.errors import ModelError
from stillme.vision.spec import ModelSpec, Recipe
from stillme.vision.weights import DATA, Weights

_EXTERNAL = "external:"
_FILE_KEYS = {setting.name: str for setting in fields(Weights)} | {"int8": bool}
_RECIPE_KEYS = {setting.name: setting.type for setting in fields(Recipe)}
_KEYS: dict[str, Any] = {"base": str, "description": str, "length": int, "table": str}
_KEYS |= _FILE_KEYS | _RECIPE_KEYS
_RANGES = {"size": (16, 1024), "grid": (1, 16), "margin": (-0.5, 2), "length": (1, 1_000_000)}


def find_model(name: str) -> ModelSpec:
    """A built-in model, one described by a TOML file, or `external:NAME` for bare vectors."""
    if name in _rows():
        return _build(name, _rows()[name], DATA / "tables" / f"{name}.json")
    if name.startswith(_EXTERNAL) and name.removeprefix(_EXTERNAL).strip():
        return ModelSpec(name, "vectors made elsewhere")
    if name.lower().endswith(".toml"):
        return _from_file(Path(name).expanduser().absolute())
    raise ModelError(
        f"there is no model {name!r}; choose from {', '.join(_rows())}, "
        "a .toml file that describes one, or external:NAME for your own vectors"
    )


def list_models() -> list[ModelSpec]:
    return [find_model(name) for name in _rows()]


@cache
def _rows() -> dict[str, dict[str, Any]]:
    rows = tomllib.loads((DATA / "models.toml").read_text("utf-8"))
    for name, row in rows.items():
        if row.get("file", "").startswith("./"):
            row["file"] = str(DATA / row["file"])
        rows[name] = rows.get(row.get("base"), {}) | row
    return rows


def _from_file(path: Path) -> ModelSpec:
    try:
        row = tomllib.loads(path.read_text("utf-8-sig"))
        row = {key: _checked(key, value) for key, value in row.items()}
        if "base" in row and row["base"] not in _rows():
            raise ValueError(f"base must be one of {', '.join(_rows())}, not {row['base']!r}")
        base = _rows().get(row.get("base", ""), {})
        if "file" in row:  # other weights: keep only the base's preprocessing
            base = {key: base[key] for key in base.keys() & _RECIPE_KEYS.keys()}
            if "repository" not in row:
                row["file"] = str(path.parent / Path(row["file"]).expanduser())
        elif not base:
            raise ValueError("it needs a file, or a base")
        else:
            base = {key: value for key, value in base.items() if key != "length"}
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot use the model description {path}: {error}") from error
    tables = DATA / "tables" / f"{row.get('base')}.json"
    if "table" in row:
        tables = path.parent / row["table"]
    return _build(str(path), base | row, tables)


def _checked(key: str, value: Any) -> Any:
    if key not in _KEYS:
        raise ValueError(f"there is no key {key!r}; choose from {', '.join(_KEYS)}")
    declared = _KEYS[key]
    if get_origin(declared) is Literal:
        if value not in get_args(declared):
            raise ValueError(f"{key} must be one of {', '.join(get_args(declared))}, not {value!r}")
        return value
    if get_origin(declared) is tuple:
        values = value if isinstance(value, list) else [value]
        numbers = all(type(each) in (int, float) and isfinite(each) for each in values)
        if len(values) not in (1, 3) or not numbers or (key == "deviation" and 0 in values):
            raise ValueError(f"{key} must be one number or three, not {value!r}")
        return [float(each) for each in values]
    if declared is float and type(value) is int:
        value = float(value)
    if type(value) is not declared:
        raise ValueError(f"{key} must be of type {declared.__name__}, not {value!r}")
    if key in _RANGES and not _RANGES[key][0] <= value <= _RANGES[key][1]:
        raise ValueError(f"{key} must be from {_RANGES[key][0]} to {_RANGES[key][1]}, not {value}")
    return value.lower() if key == "sha256" else value


def _build(name: str, row: dict[str, Any], tables: Path) -> ModelSpec:
    recipe: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in row.items()
        if key in _RECIPE_KEYS
    }
    return ModelSpec(
        name,
        row.get("description", ""),
        row.get("length"),
        Weights(**{key: row[key] for key in row.keys() & _FILE_KEYS.keys()}),
        Recipe(**recipe),
        tables if "table" in row or tables.is_file() else None,
    )
