"""What `enroll --from` and `import` do with a folder, a list or vectors."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stillme.cli.opening import open_gallery, open_if_there, stand_in
from stillme.cli.output import complain, count, show, show_json, tell
from stillme.cli.progress import progress_bar
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.gallery import Gallery
    from stillme.jobs.importing import Imported, Refusal
    from stillme.vision.datasets import Dataset

_NAMED = 20  # of the people who were left without a face; --json has them all


@dataclass(frozen=True)
class DatasetImport:
    gallery: str | None
    settings: dict[str, Any]
    face: int | None
    force: bool
    strict: bool
    cluster: str | None
    as_json: bool

    def run(self, path: str) -> None:
        from stillme.jobs.importing import import_dataset
        from stillme.vision.datasets import read_dataset

        dataset = read_dataset(path, for_evaluation=False)
        with ExitStack() as stack:
            existing = open_if_there(self.gallery, **self.settings)
            settings = self.settings if existing else self._with_model(dataset, Path(path))

            def create() -> Gallery:
                return stack.enter_context(open_gallery(self.gallery, create=True, **settings))

            summary = import_dataset(
                stack.enter_context(existing or stand_in(**settings)),
                dataset,
                face=self.face,
                force=self.force,
                cluster=self.cluster,
                progress=stack.enter_context(progress_bar("Enrolling")),
                on_refusal=self._refused,
                create=None if existing else create,
            )
        if self.as_json:
            show_json({"kind": "summary"}, summary)
        else:
            show(*_in_words(summary))
        if summary.refused == len(dataset) or (self.strict and summary.refused):
            raise InputError(f"{summary.refused:,} of {count(len(dataset), 'sample')} were refused")

    def _with_model(self, dataset: Dataset, path: Path) -> dict[str, Any]:
        from stillme.records import Settings
        from stillme.vision import find_model

        if dataset.vectors is None or "model" in self.settings:
            return self.settings
        model, length = Settings().model, dataset.vectors.shape[1]
        if length != find_model(model).length:
            model = f"external:{path.stem}"
        tell(f"Taking these vectors of {length} values as {model}'s; --model says otherwise.")
        return self.settings | {"model": model}

    def _refused(self, refusal: Refusal) -> None:
        if self.as_json:
            show_json({"kind": "refusal"}, refusal._asdict())
        else:
            named = refusal.sample in refusal.reason
            complain(refusal.reason if named else f"{refusal.sample}: {refusal.reason}", "refused")


def _in_words(summary: Imported) -> list[str]:
    from stillme.gallery.enrolment import FULLY_COMPARED
    from stillme.jobs.importing import CHUNK

    people = count(summary.people, "new person", "new people")
    lines = [
        f"Enrolled {count(summary.added, 'face')} and {people}; "
        f"{summary.already_held:,} already enrolled, {summary.refused:,} refused."
    ]
    if summary.other_files or summary.other_folders:
        lines.append(
            f"Passed over {count(summary.other_files, 'file')} and "
            f"{count(summary.other_folders, 'folder')} with no photo of a named person."
        )
    if lacking := summary.without_a_face:
        more = f" and {len(lacking) - _NAMED:,} more" if len(lacking) > _NAMED else ""
        lines.append(f"No sample was taken for: {', '.join(lacking[:_NAMED])}{more}.")
    if not summary.fully_compared:
        lines.append(
            f"Up to {FULLY_COMPARED:,} people, each new face was compared with everybody. Beyond "
            f"that, the check was for exact copies, and for look-alikes within each {CHUNK:,}."
        )
    return lines
