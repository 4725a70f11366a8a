"""The default model if it is downloaded in time, and otherwise one that needs no download."""

import threading
from dataclasses import dataclass

from stillme.errors import ModelError
from stillme.records import Settings
from stillme.vision import fetch_model, find_model

_FALLBACK = "bsif"


@dataclass(frozen=True)
class DemoModel:
    name: str
    cropped: bool
    fell_back_because: str | None = None

    @classmethod
    def named(cls, name: str, fell_back_because: str | None = None) -> DemoModel:
        """BSIF runs without the detector, which would have to be downloaded."""
        return cls(name, find_model(name).recipe.kind == "bsif", fell_back_because)


def choose_model(patience: float = 20) -> DemoModel:
    """Waits at most `patience` seconds for the download."""
    default = Settings().model
    problem: list[str | None] = [f"it did not arrive within {patience:g} seconds"]

    def fetch() -> None:
        try:
            fetch_model(find_model(default))
            problem.append(None)
        except ModelError as error:
            problem.append(str(error))

    fetching = threading.Thread(target=fetch, daemon=True)
    fetching.start()
    fetching.join(patience)
    cause = problem[-1]
    return DemoModel.named(default if cause is None else _FALLBACK, cause)
