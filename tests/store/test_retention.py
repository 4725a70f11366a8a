import sqlite3
from collections import Counter
from contextlib import closing

from stillme import Gallery


def test_the_buffer_is_bounded_and_shared_fairly(location, crowd):
    with Gallery(location, max_sightings=40, max_events=50) as gallery:
        crowd.enroll(gallery, "rare", "regular")
        crowd.visit(gallery, "rare", times=3, source="door")
        crowd.visit(gallery, "regular", times=5, source="garage")
        crowd.visit(gallery, "regular", "courier", times=50, source="door")
        kept = Counter((s.source, s.accepted and s.nearest) for s in gallery.sightings())
        assert kept == {
            ("door", "rare"): 3,
            ("garage", "regular"): 5,
            ("door", "regular"): 16,
            ("door", False): 16,
        }
        assert [event.id for event in gallery.events()] == [*range(4, 9), *range(64, 109)]


def test_over_200_updates_errors_hold_and_the_database_stops_growing(tmp_path, crowd):
    path, members = tmp_path / "g.db", list("ABCDE")
    sizes, errors = [], []
    with Gallery(path, max_sightings=100, max_events=100) as gallery:
        crowd.enroll(gallery, *members)
        for _ in range(4):
            errors.append(0)
            for _ in range(50):
                for name in [*members, "courier"]:
                    (match,) = gallery.identify(crowd.face(name, noise=1.1), at=crowd.later())
                    errors[-1] += match.person != (name if name in members else None)
                gallery.update()
            with closing(sqlite3.connect(path)) as database:
                sizes.append(database.execute("PRAGMA page_count").fetchone()[0])
    assert max(errors) <= 6  # of 300 visits each
    assert sizes[-1] <= sizes[1] * 1.1
