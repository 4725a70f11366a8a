"""Detecting harm from learning, by deciding recent visits with the templates and with the core."""

from dataclasses import replace

import numpy as np

from stillme.calibration.constants import HARM_BY_CHANCE, MOST_EACH
from stillme.calibration.sample import Sample
from stillme.matching.anchored import AnchoredScorer
from stillme.matching.calibration import Calibration
from stillme.matching.protocol import Holdings
from stillme.matching.vectors import ranks_within


def tried(calibration: Calibration, faces: Holdings, sample: Sample, rate: float) -> Calibration:
    """Revert each source at which the core names clearly more visits, until it no longer does.

    Both are held to the same false accept rate, so a threshold that rose for good reason stays.
    Legibility would lower both scores of a visit alike, and is left out.
    """
    from scipy.special import bdtrc

    size, sampled = sample.population
    # A face matches itself, so those that were learned are left out.
    rows = np.flatnonzero(~np.isin(sample.visits.ids, faces.sighting))
    rows = rows[ranks_within(sample.nearest[rows], sample.visits.times[rows]) < MOST_EACH]
    visits, scorer, rate = sample.visits.take(rows), AnchoredScorer(), rate / size
    people = np.union1d(sample.nearest[rows], sampled)
    profiles, sources = scorer.summarise(faces.of(people)[0]), dict(calibration.sources)

    def named(reverted: bool) -> np.ndarray:
        every = {name: replace(each, reverted=reverted) for name, each in sources.items()}
        matcher = scorer.matcher(profiles, replace(calibration, sources=every))
        passed = np.zeros(len(visits), bool)
        for name in sources:
            here = visits.sources == name
            best = matcher.scores(visits.probes[here], name).max(1)
            passed[here] = best > matcher.threshold(rate, name).value
        return passed

    gain = named(False).astype(int) - named(True)
    for name, evidence in sources.items():
        won, lost = (int((gain[visits.sources == name] == sign).sum()) for sign in (1, -1))
        many = lost - won > HARM_BY_CHANCE * (visits.sources == name).sum()
        harmful = many and bdtrc(lost - 1, won + lost, 0.5) < HARM_BY_CHANCE
        sources[name] = replace(
            evidence, reverted=bool(harmful) or (evidence.reverted and lost >= won)
        )
    return replace(calibration, sources=sources)
