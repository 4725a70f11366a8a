from contextlib import contextmanager

import pytest

from stillme import Gallery
from stillme.jobs import updating as updater
from stillme.policies.frozen import Frozen
from tests.support.servers import wait_until


@pytest.fixture
def office(tmp_path, crowd, monkeypatch):
    monkeypatch.setattr(updater, "_LOOK_EVERY", 0.01)
    with Gallery(tmp_path / "gallery.db", max_sightings=100) as gallery:
        crowd.enroll(gallery, "Ada", "Bob")
        yield gallery


@contextmanager
def updating(gallery, every):
    outcomes = []
    thread = updater.Updater(
        gallery,
        every,
        on_update=lambda *_: outcomes.append("done"),
        on_failure=lambda _: outcomes.append("failed"),
    )
    thread.start()
    try:
        yield outcomes.count
    finally:
        thread.stop()


@pytest.mark.parametrize(("every", "visits"), [(0.05, 8), (3600, 12)], ids=["in time", "early"])
def test_sightings_are_learned_with_no_call(office, crowd, every, visits):
    crowd.visit(office, "Ada", times=visits)
    with updating(office, every) as count:
        wait_until(lambda: count("done"), "an update")
    assert (office.pending, len(office.history())) == (0, 1)
    assert any(template.learned for template in office.templates("Ada"))


def test_it_goes_on_after_a_failure(office, crowd):
    class Faulty(Frozen):
        mended = False

        def update(self, snapshot, state):
            if not self.mended:
                raise RuntimeError("a fault in the policy")
            return super().update(snapshot, state)

    office.configure(policy=(policy := Faulty()))
    crowd.visit(office, "Ada")
    with updating(office, 0.01) as count:
        wait_until(lambda: count("failed"), "a failure")
        policy.mended = True
        wait_until(lambda: not office.pending, "an update")
