"""Moving a gallery to another model, on every core or on a cluster."""

from contextlib import closing
from functools import partial

from stillme.gallery import Gallery
from stillme.records import Reembedding
from stillme.vision.bulk import Progress, embed_all
from stillme.vision.workers import Workers


def reembed_all(
    gallery: Gallery,
    model: str,
    *,
    cropped: bool | None = None,
    drop_missing: bool = False,
    force: bool = False,
    backup: str | bool = True,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Reembedding:
    """As `Gallery.reembed`."""
    cropped = gallery.settings.cropped if cropped is None else cropped
    with closing(Workers(cluster)) as workers:
        embed = partial(embed_all, cropped=cropped, workers=workers)
        return gallery.reembed(
            model,
            cropped=cropped,
            drop_missing=drop_missing,
            force=force,
            backup=backup,
            embed=embed,
            progress=progress,
        )
