from datetime import UTC, datetime, timedelta
from math import inf

from hypothesis import given, settings
from hypothesis import strategies as st

from stillme.records import Event
from stillme.server.console.chart import chart_of

SCORES = st.floats(-50, 50, width=32)


def event(hour, score, threshold, sighting=1):
    at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
    return Event(1, at, "verify", None, "Ada", False, score, threshold, None, sighting, "")


def percent(text):
    return float(text.removesuffix("%"))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.builds(event, st.integers(0, 99), SCORES, SCORES | st.just(inf)), min_size=1))
def test_marks_are_inside_the_chart_in_order_and_on_the_right_side_of_their_threshold(events):
    points = chart_of(events, ()).points
    across = [percent(point.x) for point in points]
    assert across == sorted(across) and len(across) == len(events)
    for point in points:
        assert all(0 <= percent(at) <= 100 for at in (point.x, point.y, point.threshold_y) if at)
        if point.decision.score > point.decision.threshold:
            assert percent(point.y) <= percent(point.threshold_y)


def test_an_attempt_without_a_face_has_no_score_to_show():
    assert chart_of([event(0, -1, 0.4, sighting=None)], ()) is None
