import numpy as np
import pytest

from stillme.matching.lens import fit_lens
from stillme.matching.site import Site, Source
from stillme.matching.tails import Spread
from stillme.matching.vectors import unit
from tests.support.sites import World

PEOPLE = np.arange(300) % 60


def separation(faces):
    cosines, same = faces @ faces.T, PEOPLE[:, None] == PEOPLE
    genuine = cosines[same & ~np.eye(len(faces), dtype=bool)]
    return (genuine.mean() - cosines[~same].mean()) / cosines[~same].std()


@pytest.mark.parametrize("length", [64, 128, 1000])
def test_it_separates_people_whom_it_never_saw(length):
    world = World(length=length)
    lens = fit_lens(world.faces(PEOPLE, camera=1), PEOPLE)
    others = world.faces(PEOPLE + 100, camera=1)
    assert separation(unit(lens.apply(others))) > 1.5 * separation(others)
    assert len(lens.directions) <= 128
    lengths = np.linalg.norm(lens.apply(others), axis=1)
    np.testing.assert_allclose(lens.lengths(others), lengths, atol=2e-3)


def test_only_products_of_vectors_matter():
    faces = World().faces(PEOPLE, camera=1)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 128)))[0].T.astype(np.float32)
    plain, turned = (fit_lens(each, PEOPLE).apply(each) for each in (faces, faces @ turn))
    np.testing.assert_allclose(plain @ plain.T, turned @ turned.T, atol=2e-3)


def test_a_site_survives_its_state_and_holds_new_sources_to_the_strictest():
    faces = World().faces(PEOPLE)
    sources = {
        "door": Source(faces.mean(0), Spread(0, 0.08, 200), 6.0),
        "yard": Source(-faces.mean(0), Spread(0, 0.12, 100), 3.0),
    }
    site = Site(fit_lens(faces, PEOPLE), Spread(0, 0.1, 300), sources)
    back = Site.from_state(site.as_state(), 128)
    np.testing.assert_allclose(back.see(faces, "yard"), site.see(faces, "yard"), atol=1e-3)
    assert (back.spread_of("gate").width, back.likeness_of("gate")) == (0.12, 6.0)
    assert Site.from_state(site.as_state(), 512) is None
