"""A model, described as data."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from stillme.errors import ModelError
from stillme.records import Conditions, ImpostorTable
from stillme.vision.weights import Weights


@dataclass(frozen=True)
class Recipe:
    """Everything but the weights that decides a face's vector."""

    kind: Literal["network", "bsif"] = "network"
    framing: Literal["landmarks", "eyes", "box", "square"] = "landmarks"
    size: int = 112
    margin: float = 0.0  # added to the frame, as a share of its side
    colour: Literal["rgb", "bgr", "grey"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    mean: tuple[float, ...] = (0.0,)
    deviation: tuple[float, ...] = (1.0,)
    standardise: bool = False  # by each picture's own mean and deviation
    input: str = ""  # tensor names; when empty, the first input for pictures and the first output
    output: str = ""
    grid: int = 6  # of BSIF's histograms


@dataclass(frozen=True)
class ModelSpec:
    name: str  # what `find_model` finds it by
    description: str = ""
    length: int | None = None  # None when only the vectors can tell
    weights: Weights | None = field(default=None, repr=False)  # None for an external model
    recipe: Recipe = field(default=Recipe(), repr=False)
    tables: Path | None = field(default=None, repr=False)

    def signature(self, cropped: bool) -> str:
        """Equal for two models exactly when their vectors can be compared."""
        if self.weights is None:
            return self.name
        # Defaults are left out, so that adding a setting does not change stored signatures.
        settings = {
            setting.name: value
            for setting in fields(Recipe)
            if (value := getattr(self.recipe, setting.name)) != setting.default
        }
        recipe = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        faces = "cropped" if cropped else "detected"
        return f"{self.weights.checksum()[:16]}/{recipe[:8]}/{faces}"

    @property
    def table(self) -> ImpostorTable | None:
        return self.table_for(cropped=False)

    def table_for(self, cropped: bool) -> ImpostorTable | None:
        """The impostor table, if one was measured on these very weights and this recipe."""
        if self.tables is None:
            return None
        try:
            row = json.loads(self.tables.read_bytes()).get(self.signature(cropped))
            if row is None:
                return None
            rates, scores = tuple(row["rates"]), tuple(row["scores"])
            conditions = _conditions(self.tables.with_suffix(".npz"))
            return ImpostorTable(rates, scores, row["mean"], row["deviation"], conditions)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"cannot read the impostor table {self.tables}: {error}") from error


@cache
def _conditions(file: Path) -> Conditions | None:
    if not file.is_file():
        return None
    with np.load(file) as saved:
        return Conditions(
            **{name: each if each.ndim else each.item() for name, each in saved.items()}
        )
