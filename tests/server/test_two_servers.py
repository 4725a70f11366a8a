"""Two processes on one PostgreSQL, under load, through a kill and a crash of the database."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psycopg

from stillme import Gallery
from tests.support.galleries import Crowd
from tests.support.servers import spawned, wait_until

MID_UPDATE = """
    SELECT application_name FROM pg_stat_activity
    WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO updates%'
"""


class Load:
    """Enrols people and sends their visits, retrying on the other server as a client would."""

    def __init__(self, clients):
        self.clients, self.stopping = clients, threading.Event()
        self.enrolled, self.sightings, self.retries = [], [], 0

    def run(self, lane):
        crowd, turns = Crowd(lane), itertools.cycle(self.clients)
        for number in range(400):
            if self.stopping.is_set():
                return
            name = f"{lane}-{number}"
            self.send(turns, f"/v1/people/{name}/faces", vector=crowd.vector(name).tolist())
            self.enrolled.append(name)
            for _ in range(4):
                visit = {"vector": crowd.vector(name).tolist(), "at": crowd.later().isoformat()}
                self.sightings.append(
                    self.send(turns, "/v1/verify", name=name, **visit)["sighting"]
                )

    def send(self, turns, path, **body):
        for _ in range(5000):
            with suppress(httpx.TransportError):
                response = next(turns).post(path, json=body, headers={"idempotency-key": "once"})
                if response.status_code != 503:
                    return response.raise_for_status().json()
            self.retries += 1
            time.sleep(0.02)
        raise TimeoutError("no server answers")

    def enrol_more(self, count):
        wanted = len(self.enrolled) + count
        wait_until(lambda: len(self.enrolled) >= wanted, "more enrolments")


def kill_in_mid_update(location, servers):
    """An update writes its record last, so this lock stops one with its changes half made."""
    with psycopg.connect(location) as holder, psycopg.connect(location, autocommit=True) as watcher:
        holder.execute("LOCK TABLE updates IN SHARE MODE")
        (name,) = wait_until(lambda: watcher.execute(MID_UPDATE).fetchone(), "an update")
        process = servers.pop(name).process
        process.kill()
        process.wait()


def test_no_acknowledged_enrolment_is_lost_and_no_update_is_applied_twice(postgres):
    location = postgres.new_database()
    options = "--model external:crowd --set threshold=0.5 --policy kmeans --update-every 0.1"
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(spawned(location, *options.split(), PGAPPNAME=name))
            for name in ("first", "second")
        }
        load = Load([stack.enter_context(server.client()) for server in servers.values()])
        lanes = stack.enter_context(ThreadPoolExecutor(3))
        stack.callback(load.stopping.set)
        running = [lanes.submit(load.run, lane) for lane in range(3)]

        load.enrol_more(25)
        kill_in_mid_update(location, servers)
        load.enrol_more(6)
        (survivor,) = (stack.enter_context(server.client()) for server in servers.values())
        postgres.stop()
        try:
            assert survivor.get("/healthz").status_code == 200
            assert survivor.get("/readyz").json()["error"]["code"] == "storage"
            assert survivor.get("/v1/people").status_code == 503
        finally:
            postgres.start()
        load.enrol_more(10)
        load.stopping.set()
        for lane in running:
            lane.result()
        wait_until(lambda: survivor.get("/v1/status").json()["pending"] == 0, "the last update")

    assert load.retries
    with Gallery(location) as gallery:
        assert {p.name: p.enrolled for p in gallery.people()} == dict.fromkeys(load.enrolled, 1)
        assert sorted(event.sighting for event in gallery.events()) == sorted(load.sightings)
        updates = gallery.history()
        # None is counted twice. An update that changed nothing is not in the history.
        assert 0 < sum(update.sightings for update in updates) <= len(load.sightings)
        learned = [change for update in updates for change in update.learned]
        assert 0 < len(learned) == len({change.sighting for change in learned})
        dropped = {change.template for update in updates for change in update.dropped}
        held = {t.id for name in gallery.names for t in gallery.templates(name) if t.learned}
        assert held == {change.template for change in learned} - dropped
