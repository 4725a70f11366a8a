"""Beyond `LARGE_GALLERY` people: stored profiles, a first pass, and updates of a few people."""

from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select, update

from stillme import Gallery, Visit
from stillme.gallery import learning
from stillme.matching.constants import LARGE_GALLERY
from stillme.store import faces, schema
from tests.support.galleries import Crowd, unit

OTHERS = np.random.default_rng(1).normal(size=(LARGE_GALLERY, 128)).astype(np.float32)
MEMBERS = ["Ada", "Bo", "Cy", "Di"]


def fill(gallery, crowd):
    gallery.enroll_many((name, crowd.face(name, 0.3)) for name in MEMBERS)
    gallery.enroll_many(((f"p{n}", vector) for n, vector in enumerate(OTHERS)), force=True)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Gallery(path := tmp_path_factory.mktemp("large") / "gallery.db") as gallery:
        fill(gallery, Crowd())
    return path.read_bytes()


@pytest.fixture
def large(filled, tmp_path):
    (path := tmp_path / "gallery.db").write_bytes(filled)
    with Gallery(path) as gallery:
        yield gallery


@pytest.fixture
def people_read(monkeypatch):
    read, holdings = set(), faces.holdings
    monkeypatch.setattr(faces, "holdings", lambda tx, ids: read.update(ids) or holdings(tx, ids))
    return read


def require_profiles_current(gallery, key=None):
    """A process that opens the gallery now matches by what the faces give."""
    with Gallery(gallery.location, key=key) as other, other._db.read() as tx:
        assert tx.header.profiled_revision == tx.header.revision
        view = other._cache.view(tx)
        ids, holdings = faces.holdings(tx, range(1, tx.header.last_person + 1))
        assert view.ids.tolist() == ids.tolist()
        for layer, expected in enumerate(view.setup.scorer.summarise(holdings)):
            stored = view.profiles[layer if layer < len(view.profiles) else 0]
            assert abs(stored - expected).max() < 1e-5
        assert view.names == gallery.names


def test_opening_reads_no_faces(large, crowd, people_read):
    assert large.identify(crowd.vector("Bo"), learn=False)[0].person == "Bo"
    assert not people_read


def test_stored_profiles_follow_every_change(large, crowd):
    crowd.visit(large, *MEMBERS, times=3)
    odd = large.verify("Di", crowd.face("Di in a hat")).sighting
    for change in (
        large.update,
        lambda: large.confirm(odd, "Di", force=True),
        large.undo,
        lambda: crowd.enroll(large, "Eve"),
        lambda: large.rename("Bo", "Bö"),
        lambda: large.configure(max_templates=2),
        lambda: large.remove_faces([large.templates("Cy")[-1].id]),
        lambda: large.merge("p1", "p2"),
        large.purge,
    ):
        change()
        require_profiles_current(large)


def test_another_process_follows_changes_in_each_database(location, crowd):
    with Gallery(location, key="sealed") as one, Gallery(location, key="sealed") as other:
        fill(one, crowd)
        assert not other.identify(crowd.face("Eve"))[0]
        crowd.enroll(one, "Eve")
        one.set_person("Bo", suspended=True)
        assert other.identify(crowd.face("Eve"))[0].person == "Eve"
        with Gallery(location, key="sealed") as new:
            assert new.verify("Eve", crowd.face("Eve"))
            assert new.verify("Bo", crowd.face("Bo")).refusal == "suspended"
        with one._db.read() as tx:
            blocks = tx.run(select(schema.profiles.c.content)).scalars().all()
        assert blocks and not any(b'"Ada"' in block for block in blocks)


def test_nothing_of_a_forgotten_person_stays_in_the_files(large, crowd):
    crowd.enroll(large, "Ada")
    profile = np.mean([template.vector for template in large.templates("Ada")], 0)

    def traces():
        stored = b"".join(path.read_bytes() for path in Path(large.location).parent.iterdir())
        return b'"Ada"' in stored, any(part.tobytes() in stored for part in profile.reshape(4, -1))

    assert traces() == (True, True)
    large.forget("Ada")
    assert traces() == (False, False)
    require_profiles_current(large)


def test_a_damaged_block_is_reported_and_loses_nobody(large, crowd, caplog):
    with large._db.store.write() as tx:
        tx.run(update(schema.profiles).where(schema.profiles.c.id == 0).values(content=b"x" * 99))
    assert large.verify("Ada", crowd.face("Ada"))
    assert "block 0 of the stored profiles is damaged" in caplog.text
    assert [(damage.part, damage.id) for damage in large.check()] == [("profile", 0)]
    large.repair()
    assert large.check() == []
    require_profiles_current(large)


def test_identify_answers_as_the_scores_of_everybody_do(large, crowd):
    crowd.visit(large, *MEMBERS, "stranger", times=3)
    large.update()
    twin = crowd.vector("Ada", 0) + 0.6 * crowd.vector("Ada's twin", 0)
    large.reject(large.verify("Ada", twin).sighting)
    visit = Visit([crowd.face("Cy") for _ in range(3)])
    samples, names = [*map(crowd.face, [*MEMBERS, "stranger"]), visit, twin], large.names
    for sample, scores in zip(samples, large.scores(samples), strict=True):
        (match,), best = large.identify(sample, learn=False), np.argsort(-scores)[:5]
        assert [candidate.person for candidate in match.candidates] == [names[p] for p in best]
        assert [candidate.score for candidate in match.candidates] == pytest.approx(
            scores[best], abs=1e-5
        )
    assert match.refusal == "rejected face"
    assert not large.identify(Visit([crowd.face("Ada"), crowd.face("Bo")]))[0]


def test_verify_decides_as_the_scores_of_everybody_do(large):
    """Along the way from a member's face to that of a sibling, who is enrolled too."""
    ada = large.templates("Ada")[0].vector
    sibling = unit(ada + 1.5 * unit(Crowd().vector("sibling")))
    probes = [(1 - share) * ada + share * sibling for share in np.linspace(0, 1.3, 27)]
    assert large.verify("Ada", sibling, learn=False)
    large.enroll("Sibling", sibling, force=True)
    matches = [large.verify("Ada", probe, learn=False) for probe in probes]
    expected = large.scores(probes)[:, large.names.index("Ada")] > matches[0].threshold
    assert [bool(match) for match in matches] == expected.tolist()
    assert matches[0] and not large.verify("Ada", sibling, learn=False)
    assert matches[-1].candidates[0].person == "Sibling"


def test_an_update_reads_few_people_and_learns_the_same(large, crowd, people_read, monkeypatch):
    crowd.visit(large, *MEMBERS, "stranger", times=3)
    large.update()
    crowd.visit(large, *MEMBERS, "passer-by", times=2)
    large.verify("Ada", crowd.face("Ada"))
    people_read.clear()
    of_few = large.update(dry_run=True)
    assert len(people_read) < LARGE_GALLERY / 4
    monkeypatch.setattr(learning, "neighbours", lambda *_: None)
    of_all = large.update(dry_run=True)
    assert len(people_read) > LARGE_GALLERY
    assert of_few.learned and (of_few.learned, of_few.notes) == (of_all.learned, of_all.notes)
