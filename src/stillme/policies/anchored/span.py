"""A few hundred very long vectors span a small space, in which an update is far cheaper."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stillme.matching.lens import Lens
from stillme.matching.site import Site
from stillme.policies.anchored.situation import Situation
from stillme.records import Floats

_MOST_VECTORS = 2500
_JITTER = 1e-3  # lets repeated vectors through the factorisation


def shortened(now: Situation) -> tuple[Situation, Callable[[Site], Site]]:
    """The same products between shorter vectors, and the way back for a site fitted on them."""
    snapshot, site = now.snapshot, now.site
    parts = [snapshot.holdings.vectors, snapshot.sightings.vectors, _vectors_of(site)]
    count = sum(map(len, parts))
    if count > min(_MOST_VECTORS, parts[0].shape[1] // 8):
        return now, lambda fitted: fitted
    long = np.vstack(parts)
    lower = np.linalg.cholesky((long @ long.T).astype(np.float64) + _JITTER * np.eye(count))
    held, seen, own = np.split(lower.astype(np.float32), np.cumsum([*map(len, parts[:2])]))

    def restore(fitted: Site) -> Site:
        mixtures = np.linalg.solve(lower.T, _vectors_of(fitted).T).T
        return _with_vectors(fitted, mixtures.astype(np.float32) @ long)

    snapshot = replace(
        snapshot,
        holdings=replace(snapshot.holdings, vectors=held),
        sightings=replace(snapshot.sightings, vectors=seen),
    )
    return replace(
        now, snapshot=snapshot, adapted=now.adapted and _with_vectors(site, own)
    ), restore


def _vectors_of(site: Site) -> Floats:
    return np.vstack([site.lens.directions, *(source.shift for source in site.sources.values())])


def _with_vectors(site: Site, vectors: Floats) -> Site:
    rank = len(site.lens.dimming)
    shifts = zip(site.sources.items(), vectors[rank:], strict=True)
    sources = {name: source._replace(shift=shift) for (name, source), shift in shifts}
    return Site(Lens(vectors[:rank], site.lens.dimming), site.spread, sources)
