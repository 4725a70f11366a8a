import numpy as np
import pytest

from stillme.matching.anchored import AnchoredScorer
from stillme.matching.calibration import STAGES, Calibration, SourceEvidence
from stillme.matching.search import Search
from stillme.matching.tails import Spread
from stillme.matching.vectors import unit
from stillme.matching.whitening import Whitening
from stillme.vision import find_model

PEOPLE, NOBODY_ELSE = 2100, np.empty(0, np.int64)


def site(kind):
    """Profiles with cores and confirmed faces, a calibration, and faces of members and others."""
    rng, table = np.random.default_rng(0), find_model("sface").table_for(False)
    length = 128 if kind != "external" else 45
    common = np.zeros(length)
    if kind == "external":
        table, common = None, 0.8 * rng.normal(size=length)
    elif kind == "hard":  # scores between such faces are halved, which the bounds do not know
        common = 3 * unit(table.conditions.weights[7] - table.conditions.weights[0]) * length**0.5

    def near(vectors, noise):
        return unit(vectors + noise * unit(rng.normal(size=vectors.shape))).astype(np.float32)

    identities = unit(rng.normal(size=(PEOPLE + 10, length)) + common)
    pooled = near(identities[:PEOPLE], 0.3) * rng.uniform(0.6, 1, (PEOPLE, 1)).astype(np.float32)
    profiles = np.stack([pooled] * 3)
    profiles[1, ::2] = near(identities[:PEOPLE:2], 1)
    profiles[2, :10] = near(identities[PEOPLE:], 0.3)
    calibration = Calibration(table)
    if kind in ("whitened", "reverted"):
        known = table.conditions.directions
        directions = np.linalg.qr(np.vstack([known, rng.normal(size=(30, length))]).T)[0].T
        removed = rng.uniform(0, 0.8, 30).astype(np.float32)
        whitening = Whitening(directions[len(known) :].astype(np.float32), removed)
        spreads = dict.fromkeys(STAGES, Spread(0.01, 0.1))
        evidence = SourceEvidence(spreads, 200, 0.8, 500, 0, kind == "reverted")
        calibration = Calibration(table, False, {"": evidence}, whitening, 200, 0.5, 1)
    probes = np.vstack([near(identities[-16:], 0.6), near(rng.normal(size=(6, length)), 0)])
    return profiles, calibration, probes


def require_same_leaders(matcher, search, probes):
    exact = matcher.scores(probes)
    for probe, expected in zip(probes, exact, strict=True):
        people, scores = matcher.leaders(search, probe[None], "", None, 5, np.array([77]))
        assert {77, *np.argsort(-expected)[:5].tolist()} <= set(people.tolist())
        assert scores[0] == pytest.approx(expected[people], abs=1e-5)


@pytest.mark.parametrize("kind", ["new", "whitened", "reverted", "hard", "external"])
def test_the_leaders_are_those_of_scoring_everybody(kind, monkeypatch):
    monkeypatch.setattr("stillme.matching.search._SEGMENT_VALUES", 2**15)
    profiles, calibration, probes = site(kind)
    require_same_leaders(AnchoredScorer().matcher(profiles, calibration), Search(3), probes)


@pytest.mark.parametrize("kind", ["new", "whitened", "external"])
def test_no_score_passes_its_bound_and_few_people_are_scored(kind):
    profiles, calibration, probes = site(kind)
    matcher, search = AnchoredScorer(rivalry=0).matcher(profiles, calibration), Search()
    codes = matcher.codes(search)
    bounds = np.zeros((len(probes), PEOPLE))
    for row, each in zip(bounds, codes.bounds(matcher._site.probes(probes).queries), strict=True):
        np.maximum.at(row, codes.people, each)
    assert (matcher.scores(probes) <= bounds).all()
    assert len(matcher.leaders(search, probes[:1], "", None, 5, NOBODY_ELSE)[0]) < PEOPLE / 10


def test_people_who_changed_or_were_added_are_found():
    profiles, calibration, probes = site("whitened")
    scorer, search = AnchoredScorer(), Search()
    scorer.matcher(profiles[:, :-20].copy(), calibration).codes(search)
    profiles[:, 5] = probes[-1]
    later = search.after(np.array([5]), PEOPLE).after(np.arange(PEOPLE - 20, PEOPLE), PEOPLE)
    require_same_leaders(scorer.matcher(profiles, calibration), later, probes)
