"""Identifying the faces in many photos."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from stillme.errors import StillmeError
from stillme.gallery import Gallery
from stillme.jobs.reading import Reading
from stillme.records import Match
from stillme.vision.bulk import Progress


def identify_all(
    gallery: Gallery,
    photos: Sequence[Any],
    *,
    at: datetime | None = None,
    source: str | None = None,
    learn: bool = True,
    false_accept_rate: float | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Iterator[list[Match] | StillmeError]:
    """Each photo's matches, in order, or the error of one that cannot be read."""
    reading = Reading(gallery, cluster)
    for faces in reading.photos(photos, progress=progress):
        if isinstance(faces, StillmeError):
            yield faces
            continue
        reading.require_current(gallery)
        yield gallery.identify(
            faces, at=at, source=source, learn=learn, false_accept_rate=false_accept_rate
        )
