"""What the default model's conditions do for strangers who are all filmed alike."""

from dataclasses import replace

import numpy as np
import pytest

from stillme import Gallery
from stillme.matching import space
from stillme.matching.calibration import Calibration
from stillme.matching.conditions import chances
from stillme.matching.vectors import unit
from stillme.vision import find_model
from tests.support.photos import portrait, smeared

TABLE = find_model("sface").table


def vectors(change):
    with Gallery(":memory:") as reader:
        found = [reader.faces(change(portrait(person)), limit=1) for person in range(1, 41)]
    return unit(np.array([faces[0].vector for faces in found if faces]))


def strangers_accepted(faces, table=TABLE):
    """At a rate of 1%, which forty people can show."""
    corrected = space.Space(Calibration(table), "corrected", faces[:1])
    scores = corrected.scores(corrected.probes(faces), corrected.references(faces))
    return (scores[~np.eye(len(faces), dtype=bool)] > corrected.prior.score_at(0.01)).mean()


def test_smeared_strangers_are_recognised_and_scaled_down(models):
    faces, known = vectors(lambda picture: smeared(picture, 14, 90)), TABLE.conditions
    unscaled = replace(TABLE, conditions=replace(known, kept=np.ones_like(known.kept)))
    assert strangers_accepted(faces) < strangers_accepted(faces, unscaled) / 2


@pytest.mark.parametrize("seed", range(3))
def test_chances_sum_to_one_whatever_the_vectors_length(seed):
    faces = np.random.default_rng(seed).normal(size=(50, 128)).astype(np.float32)
    found = chances(TABLE.conditions, faces)
    assert found.sum(1) == pytest.approx(1, abs=1e-5)
    assert chances(TABLE.conditions, faces * 0.1) == pytest.approx(found, abs=1e-4)


def test_a_mean_scores_less_than_a_face_in_its_direction():
    face = unit(np.random.default_rng(0).normal(size=(1, 128)).astype(np.float32))
    corrected = space.Space(Calibration(TABLE), "corrected", face)

    def score(probe, reference):
        return corrected.scores(corrected.probes(probe), corrected.references(reference)).item()

    assert max(score(0.7 * face, face), score(face, 0.7 * face)) < 0.97 * score(face, face)
