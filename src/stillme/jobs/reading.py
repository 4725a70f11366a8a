"""Reading photos with a gallery's model, on every core or on a cluster."""

from collections.abc import Iterator, Sequence
from typing import Any

from stillme.errors import ConflictError, StillmeError
from stillme.gallery import Gallery
from stillme.records import Face
from stillme.vision import find_model
from stillme.vision.bulk import Progress, read_all


class Reading:
    """Remembers which model made the faces, since a gallery cannot tell from a face."""

    def __init__(self, gallery: Gallery, cluster: str | None = None) -> None:
        gallery.require_model()
        settings = gallery.settings
        self.model, self.cropped = find_model(settings.model), settings.cropped
        self._cluster = cluster

    def photos(
        self, photos: Sequence[Any], *, limit: int | None = None, progress: Progress | None = None
    ) -> Iterator[list[Face] | StillmeError]:
        return read_all(
            self.model,
            photos,
            cropped=self.cropped,
            limit=limit,
            cluster=self._cluster,
            progress=progress,
        )

    def require_current(self, gallery: Gallery) -> None:
        settings = gallery.settings
        if (settings.model, settings.cropped) != (self.model.name, self.cropped):
            raise ConflictError(f"the gallery has moved to {settings.model} meanwhile: start again")
