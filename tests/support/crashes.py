"""Work for child processes to do until they are killed, and what must hold afterwards."""

import itertools
import multiprocessing
import resource
import shutil
import signal
import time
from contextlib import contextmanager

from sqlalchemy import inspect, text

from stillme import Gallery
from stillme.store import migrations
from tests.support.galleries import Crowd

REVISION = """
import time
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{last}"

def upgrade():
    op.create_table("migrated", sa.Column("person", sa.Integer))
    op.add_column("people", sa.Column("nickname", sa.Text))
    for person in op.get_bind().scalars(sa.text("SELECT id FROM people")).all():
        op.execute(f"INSERT INTO migrated VALUES ({{person}})")
        time.sleep(0.01)
"""
REGULARS = [f"regular {n}" for n in range(10)]


def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "tests.support.operations", "alembic.command"])
    return context


def newer_migrations(folder):
    """Our migrations and one more, as the next release might ship."""
    shutil.copytree(migrations.FOLDER, folder)
    source = REVISION.format(last=migrations.known_versions()[-1])
    (folder / "versions" / "9000_next.py").write_text(source)
    return folder


def enrol(gallery, crowd, step, folder):
    name = f"{folder.name} {step}"
    gallery.enroll(name, *(crowd.face(name) for _ in range(3)), details={"whole": True})
    return [name]


def bulk_import(gallery, crowd, step, folder):
    names = [f"{folder.name} {step} {n}" for n in range(20)]
    outcomes = gallery.enroll_many((name, crowd.face(name)) for name in names for _ in range(3))
    return [outcome.person for outcome in outcomes if not outcome.error]


def import_export(gallery, crowd, step, folder):
    other = Gallery(":memory:")
    names = enrol(other, crowd, step, folder)
    other.export(folder / f"{step}.zip")
    gallery.restore(folder / f"{step}.zip")
    return names


def update(gallery, crowd, step, folder):
    matches = crowd.visit(gallery, *REGULARS)
    return [("sighting", matches[-1].sighting), ("update", gallery.update().id)]


WORK = {work.__name__: work for work in (enrol, bulk_import, import_export, update)}


def work_until_killed(location, operation, folder, pipe):
    if operation == "migrate":
        migrations.FOLDER = folder / "migrations"
        pipe.send([])
        Gallery(location)
        time.sleep(60)
    gallery, crowd = Gallery(location), Crowd()
    pipe.send([])
    for step in itertools.count():
        pipe.send(WORK[operation](gallery, crowd, step, folder))


def share_the_work(location, prefix):
    """Returns how many sightings its updates took up."""
    taken = 0
    with Gallery(location) as gallery:
        for name in (f"{prefix} {n}" for n in range(10)):
            crowd = Crowd()
            crowd.enroll(gallery, name)
            crowd.visit(gallery, name)
            taken += gallery.update().sightings
    return taken


def check_whole(gallery, acknowledged):
    """Everything that was acknowledged is there, and no change is half there."""
    people, history = gallery.people(), gallery.history()
    present = {person.name for person in people} | {("update", u.id) for u in history}
    present |= {("sighting", event.sighting) for event in gallery.events()}
    assert present >= set(acknowledged) - {("update", None)}
    assert gallery.names and len(gallery.names) == len(people)
    for person in people:
        assert person.enrolled == (1 if person.name in REGULARS else 3)
        assert 1 <= person.templates <= 6
    assert all(face.has_crop for face in gallery.enrolled_faces())
    assert len(gallery.sightings()) == len(gallery.events())
    assert sum(u.sightings for u in history) + gallery.pending <= len(gallery.events())
    replayed = {face.id for name in REGULARS for face in gallery.enrolled_faces(name)}
    for recorded in reversed(history):
        replayed |= {change.template for change in recorded.learned if change.person in REGULARS}
        replayed -= {change.template for change in recorded.dropped}
    assert replayed == {t.id for name in REGULARS for t in gallery.templates(name)}
    with gallery._db.store.read() as tx:
        if tx.connection.dialect.name == "sqlite":
            assert tx.run(text("PRAGMA integrity_check")).scalar() == "ok"
        if "migrated" in inspect(tx.connection).get_table_names():
            assert tx.run(text("SELECT count(*) FROM migrated")).scalar() == len(people)


@contextmanager
def room_for(size):
    """A limit on the size of files fails writes at the same places as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
