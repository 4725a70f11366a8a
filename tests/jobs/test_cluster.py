import json
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from stillme import Gallery
from stillme.evaluation import evaluate
from stillme.jobs.importing import import_dataset
from stillme.vision.datasets import read_dataset
from tests.support.command import Guarded, records, refusal, run

distributed = pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, models):
    """The address of a scheduler, and its three workers, whose working folder is not ours."""
    folder = tmp_path_factory.mktemp("cluster")
    guard = Guarded(folder, allows="127.0.0.1", XDG_CACHE_HOME=str(models.parent))
    file, children = folder / "scheduler.json", []
    worker = ("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder)
    try:
        for role in (("scheduler", "--port", "0"), worker, worker, worker):
            command = [sys.executable, "-m", "dask", *role, *LOOPBACK, "--scheduler-file", file]
            with (folder / "log").open("a") as log:
                children.append(
                    subprocess.Popen(command, env=guard.environment, cwd=folder, stderr=log)
                )
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(3, timeout=120)
        yield address, children[1:]
    finally:
        for child in children:
            child.kill()
            child.wait()


@pytest.fixture
def photos(tmp_path, orl, monkeypatch):
    """By a relative path, which a worker could not open."""
    for person in range(1, 21):
        (tmp_path / "photos" / str(person)).mkdir(parents=True)
        for photo in (1, 2, 3):
            shutil.copy(orl(person, photo), tmp_path / "photos" / str(person))
    (tmp_path / "photos" / "7" / "bad.jpg").write_text("not a photo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STILLME_KEY", raising=False)
    return "photos"


def assert_same(first, second):
    with Gallery(first) as one, Gallery(second) as other:
        ours, theirs = one.enrolled_faces(), other.enrolled_faces()
    assert len(ours) > 50
    assert [(f.id, f.person, f.in_use) for f in ours] == [
        (f.id, f.person, f.in_use) for f in theirs
    ]
    np.testing.assert_array_equal([f.vector for f in ours], [f.vector for f in theirs])


def test_a_cluster_gives_what_one_process_does(cluster, photos):
    reembed = ("reembed", "bsif", "--force")
    for command in (("enroll", "--from", photos), ("identify", photos), reembed):
        here = run(*command, "--json", "-g", "here.db", code=None)
        there = run(*command, "--json", "-g", "there.db", "--cluster", cluster[0], code=None)
        assert here.lines
        assert there.code == here.code
        assert there.out.replace("there.before-reembed", "here.before-reembed") == here.out
        assert_same("here.db", "there.db")


def test_the_loss_of_a_worker_loses_nothing(cluster, photos):
    address, (doomed, *_) = cluster
    records("enroll", "--from", photos, "-g", "here.db")
    with Gallery("there.db") as gallery:
        dataset = read_dataset(photos)
        import_dataset(gallery, dataset, cluster=address, progress=lambda *_: doomed.kill())
    assert doomed.wait(30) != 0
    assert_same("here.db", "there.db")


def test_an_evaluation_that_loses_a_worker_gives_the_same_figures(cluster, photos):
    address, (*_, doomed) = cluster
    options = {"policies": "fifo", "protocols": "drift", "batches": 1, "runs": 1, "cache": False}
    options |= {"models": "bsif", "cropped": True}
    here = evaluate(photos, **options)
    there = evaluate(photos, cluster=address, progress=lambda *_: doomed.kill(), **options)
    assert doomed.wait(30) != 0
    assert there.readings == here.readings
    ours, theirs = (each.experiments[0].outcomes["fifo"].values("auc") for each in (here, there))
    assert ours == theirs


def test_a_cluster_that_is_not_there_is_an_error(photos, tmp_path, monkeypatch, models):
    monkeypatch.setattr("stillme.vision.workers._CONNECT_WITHIN", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert address in refusal("enroll", "--from", photos, "-g", "g.db", "--cluster", address)
    assert not (tmp_path / "g.db").exists()
