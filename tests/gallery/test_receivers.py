import io
import threading

import pytest

from stillme import Gallery, errors

URL = "https://hook.invalid/door"


def test_a_cursor_starts_at_the_newest_event_and_only_its_holder_moves_it(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    crowd.visit(gallery, "Ada")
    assert gallery.set_receiver("hook", url=URL).cursor == 1
    crowd.visit(gallery, "Ada", times=3)
    assert gallery.lease_receiver("hook", "one").waiting == 3
    assert gallery.lease_receiver("hook", "two") is None
    assert not gallery.advance_receiver("hook", "two", 4)
    assert gallery.fail_receiver("hook", "one", "refused\0") and gallery.receiver("hook").failures
    assert gallery.advance_receiver("hook", "one", 3, memory={"people": [1]})
    gallery.advance_receiver("hook", "one", 2)
    found = gallery.receiver("hook")
    assert (found.cursor, found.failure, found.memory) == (3, None, {"people": [1]})
    assert gallery.set_receiver("hook", only="known").cursor == 3
    gallery.remove_receiver("hook")
    assert not gallery.advance_receiver("hook", "one", 4)


def test_a_cursor_misses_nothing_among_concurrent_writers(gallery, location, crowd):
    crowd.enroll(gallery, "Ada")

    def write(faces):
        with Gallery(location) as own:
            for face in faces:
                own.identify(face)

    batches = [[crowd.face("Ada") for _ in range(10)] for _ in range(4)]
    writers, seen = [threading.Thread(target=write, args=(faces,)) for faces in batches], [0]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers) or seen[-1] < gallery.last_event:
        seen += [event.id for event in gallery.events(seen[-1])]
    assert seen == list(range(41))


def test_filters_and_a_person_who_is_never_announced(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "neighbour")
    gallery.set_person("neighbour", announced=False)
    crowd.visit(gallery, "Ada", "neighbour", "courier", source="Door")
    crowd.visit(gallery, "Ada", source="garage")

    def wanted(**filters):
        receiver = gallery.set_receiver("hook", url=URL, **filters)
        return [event.id for event in gallery.events() if receiver.wants(event)]

    assert wanted() == [1, 3, 4]
    assert wanted(only="known") == [1, 4]
    assert wanted(only=None, sources=["door"]) == [1, 3]


def test_an_import_sends_no_old_events(crowd):
    old, new = Gallery(":memory:"), Gallery(":memory:")
    crowd.enroll(old, "Ada")
    crowd.visit(old, "Ada", times=2)
    old.export(export := io.BytesIO())
    new.set_receiver("hook", url=URL)
    new.restore(export)
    assert new.receiver("hook").waiting == 0


@pytest.mark.parametrize(
    "bad", [{"url": None}, {"kind": "mqtt"}, {"only": "some"}, {"sources": "door"}, {"kind": []}]
)
def test_a_bad_receiver_is_refused(bad):
    with pytest.raises((errors.InputError, errors.SettingsError)):
        Gallery(":memory:").set_receiver("hook", **{"url": URL} | bad)
