import logging
from queue import SimpleQueue

from stillme.background import Periodic, logging_failures
from stillme.errors import StorageError

HOUR = 3600


def test_a_pause_ends_on_waking_and_on_stopping():
    steps = SimpleQueue()
    periodic = Periodic("test", lambda: steps.put("step"), HOUR)
    periodic.start()
    assert steps.get(timeout=60) == "step"
    periodic.wake()
    assert steps.get(timeout=60) == "step"
    periodic.stop()
    assert steps.empty()


def test_the_first_step_can_wait():
    steps = []
    periodic = Periodic("test", lambda: steps.append("step"), HOUR, pause_first=True)
    periodic.start()
    periodic.stop()
    assert not steps


def test_a_failure_is_logged_again_only_after_something_else(caplog):
    away = StorageError("away")
    outcomes = [away, away, None, away, ValueError("bug")]

    def step():
        if error := outcomes.pop(0):
            raise error

    guarded = logging_failures(step, logging.getLogger("test"), "reading")
    while outcomes:
        guarded()
    logged = [(record.message, bool(record.exc_info)) for record in caplog.records]
    assert logged == [("reading: away", False), ("reading: away", False), ("reading: bug", True)]
