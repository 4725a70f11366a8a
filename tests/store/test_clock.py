"""A wrong clock neither erases the gallery, nor stops expiry, nor locks a door."""

import random
import time

import pytest

DAY = 86_400


@pytest.fixture
def set_clock(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


@pytest.fixture
def visited(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    crowd.visit(gallery, "Ada", times=3)
    gallery.update()
    return gallery


def kept(gallery):
    return len(gallery.sightings()), len(gallery.events()), len(gallery.history())


@pytest.mark.parametrize("days", [3653, 365, -20, -20_000])
def test_a_call_at_a_wrong_time_erases_nothing_and_expiry_goes_on(visited, crowd, set_clock, days):
    set_clock(days)
    crowd.visit(visited, "Ada")
    set_clock(0)
    assert kept(visited) == (4, 4, 1)
    set_clock(29)
    assert kept(visited) == (4, 4, 1)
    set_clock(31)
    assert kept(visited) == (0, 4, 0)
    set_clock(91)
    assert kept(visited) == (0, 0, 0)


def test_a_leap_that_lasts_is_believed_and_can_still_be_put_right(visited, crowd, set_clock):
    set_clock(3653)
    assert kept(visited) == (3, 3, 1)
    set_clock(3654.1)
    assert kept(visited) == (0, 0, 0)
    set_clock(2)
    crowd.visit(visited, "Ada")
    visited.update()
    set_clock(3)
    assert kept(visited) == (1, 1, 1)
    set_clock(93)
    assert kept(visited) == (0, 0, 0)


@pytest.mark.parametrize(("failed_at", "now"), [(0, -1 / 24), (3653, 0), (10, 0)])
def test_a_change_of_time_locks_no_door(gallery, set_clock, failed_at, now):
    keyring = gallery.keyring()
    key, _ = keyring.create("door", "device")
    set_clock(failed_at)
    keyring.count_failures(key, 10.5)
    set_clock(now)
    gallery.sweep()
    assert 0 < keyring.refreshed(key).wait <= 30
    set_clock(now + 31 / DAY)
    assert keyring.refreshed(key).wait == 0


def test_the_gallerys_time_never_runs_backwards():
    from stillme.store.clock import Clock

    chance, clock = random.Random(0), Clock(wall := 1.8e9, 0.0, None)
    for _ in range(2000):
        wall += chance.choice([1, -1]) * 10 ** chance.uniform(0, 8.5)
        before, clock = clock, clock.at(wall)
        assert clock.now >= before.now
        assert clock.now == pytest.approx(wall + clock.offset, abs=1e-3)
