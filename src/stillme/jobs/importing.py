"""Enrolling a whole dataset. Running it again, or after an interruption, adds no duplicates."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from stillme.errors import InputError, VectorError
from stillme.gallery import Gallery
from stillme.gallery.enrolment import FULLY_COMPARED, choose_face
from stillme.gallery.samples import normalised
from stillme.jobs.reading import Reading
from stillme.matching.vectors import unit
from stillme.records import Enrolment, Face, Floats
from stillme.records.text import clean_name, dump_details
from stillme.vision.bulk import Progress
from stillme.vision.datasets import Dataset

CHUNK = 1000  # samples that are compared with each other, and committed, together
_PROBED = 300  # vectors that show whether a file was made by the gallery's model


class Refusal(NamedTuple):
    sample: str
    person: str
    reason: str


@dataclass(frozen=True)
class Imported:
    people: int  # new to the gallery
    added: int  # faces
    already_held: int
    refused: int
    without_a_face: tuple[str, ...]  # names for which every sample was refused
    other_files: int
    other_folders: int
    fully_compared: bool  # false once the gallery has more than FULLY_COMPARED people


def import_dataset(
    gallery: Gallery,
    dataset: Dataset,
    *,
    face: int | None = None,
    force: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
    on_refusal: Callable[[Refusal], object] | None = None,
    create: Callable[[], Gallery] | None = None,
) -> Imported:
    """Enrol every usable sample. A refusal does not stop the others.

    With `create`, `gallery` only stands in for one that does not exist yet. That one is made
    when the first sample is fit to enrol, so that a failed import leaves nothing behind.
    """
    for details in dataset.details.values():  # fail on oversized details before any is stored
        dump_details(details)
    reading = Reading(gallery, cluster)
    chosen: Iterator[Face | Exception]
    if dataset.vectors is None:
        found = reading.photos(dataset.photos or [], limit=face, progress=progress)
        chosen = (_chosen(faces, face, force) for faces in found)
    else:
        _require_model(dataset, dataset.vectors, reading, force)
        chosen = _as_faces(dataset.vectors, progress)
    entries: Iterator[_Entry] = zip(dataset.names, chosen, strict=True)
    if create is not None:
        entries, any_fit = _look_ahead(entries)
        gallery = create() if any_fit else gallery

    people = added = held = 0
    enrolled: set[str] = set()
    for row, outcome in enumerate(_outcomes(gallery, reading, entries, force, dataset.details)):
        if outcome.error is None:
            enrolled.add(dataset.names[row])
            people, added = people + outcome.created, added + outcome.added
            held += not outcome.added
        elif on_refusal is not None:
            on_refusal(Refusal(dataset.label(row), dataset.names[row], outcome.error))
    return Imported(
        people=people,
        added=added,
        already_held=held,
        refused=len(dataset) - added - held,
        without_a_face=tuple(dict.fromkeys(n for n in dataset.names if n not in enrolled)),
        other_files=dataset.other_files,
        other_folders=dataset.other_folders,
        fully_compared=gallery.count_people() <= FULLY_COMPARED,
    )


_Entry = tuple[str, Face | Exception]


def _chosen(faces: list[Face] | Exception, number: int | None, force: bool) -> Face | Exception:
    try:
        return choose_face(faces, number, force) if isinstance(faces, list) else faces
    except InputError as error:
        return InputError(str(error))


def _as_faces(vectors: Floats, progress: Progress | None) -> Iterator[Face | Exception]:
    for start in range(0, len(vectors), CHUNK):
        yield from map(Face, vectors[start : start + CHUNK])
        if progress is not None:
            progress(min(start + CHUNK, len(vectors)), len(vectors))


def _look_ahead(entries: Iterator[_Entry]) -> tuple[Iterator[_Entry], bool]:
    """The same entries, and whether an empty gallery would take any of them."""
    seen = []
    for name, sample in entries:
        seen.append((name, sample))
        if isinstance(sample, Face):
            try:
                clean_name(name), normalised(sample.vector, None)
            except InputError:
                continue
            return chain(seen, entries), True
    return iter(seen), False


def _outcomes(
    gallery: Gallery,
    reading: Reading,
    entries: Iterable[_Entry],
    force: bool,
    details: dict[str, dict[str, str]],
) -> Iterator[Enrolment]:
    while chunk := list(islice(entries, CHUNK)):
        reading.require_current(gallery)
        usable = [(name, sample) for name, sample in chunk if isinstance(sample, Face)]
        outcomes = iter(gallery.enroll_many(usable, force=force, details=details))
        for name, sample in chunk:
            yield next(outcomes) if isinstance(sample, Face) else Enrolment(name, error=str(sample))


def _require_model(dataset: Dataset, vectors: Floats, reading: Reading, force: bool) -> None:
    """Another model's vectors may have the right length, and would all be accepted as anybody."""
    model, table = reading.model, reading.model.table_for(reading.cropped)
    advice = "vectors made elsewhere need a gallery of their own, with the model external:NAME"
    if model.length not in (None, vectors.shape[1]):
        raise VectorError(
            f"expected vectors of {model.length} values, as {model.name} makes, "
            f"not {vectors.shape[1]}: {advice}"
        )
    rows = np.arange(0, len(vectors), -(-len(vectors) // _PROBED))
    rows = rows[(np.abs(vectors[rows]) < 1e15).all(1) & vectors[rows].any(1)]
    names = np.array([dataset.names[row] for row in rows], object)
    if table is None or force or len(set(names)) < 3:
        return
    probes = unit(vectors[rows])
    usual = float(np.median((probes @ probes.T)[names[:, None] != names]))
    if usual > table.score_at(1e-3):
        raise VectorError(
            f"these do not look like {model.name}'s vectors: different people have a cosine of "
            f"{usual:.2f}, not about {table.mean:.2f}; {advice}; or force it if they are"
        )
