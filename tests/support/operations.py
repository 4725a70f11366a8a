"""Every operation that writes, on one small gallery, and what an operator would see of it."""

import os
import signal
import time

import numpy as np
from sqlalchemy import event, text

from stillme import Gallery, errors
from tests.support.galleries import Crowd, template_ids

PEOPLE = ("Ada", "Bo", "Cy")
KEY = "another key"


def make_backup(folder):
    crowd = Crowd()
    with Gallery(":memory:") as gallery, Gallery(":memory:") as other:
        for name in PEOPLE:
            gallery.enroll(name, crowd.face(name), crowd.face(name))
        crowd.visit(gallery, *PEOPLE, times=4, source="door")
        gallery.update()
        gallery.confirm(1, "Ada")
        crowd.visit(gallery, *PEOPLE, "courier", source="door")  # sightings 13 to 16
        gallery.set_source("door", url="rtsp://admin:secret@door.invalid/")
        gallery.set_receiver("hook", url="https://hook.invalid/", secret="signing")
        gallery.keyring().create("kiosk", "device")
        gallery.backup(folder / "base.db")
        crowd.enroll(other, "Di")
        other.export(folder / "di.zip")
        other.backup(folder / "di.db")
    return folder


def fill(location, folder, operation):
    with Gallery(location) as gallery:
        gallery._db.store.scrub = lambda: None  # slow, and a new gallery has nothing to clear
        gallery.restore_backup(folder / "base.db")
        with gallery._db.store.write() as tx:
            tx.header.scrub_after = None
            if operation == "repair":
                tx.run(text("UPDATE crops SET crop = :bad WHERE id = 6"), {"bad": b"damaged"})
        gallery.identify(Crowd(1).face("passer-by"))
    return location


def _face(name):
    return Crowd().face(name, noise=0.5)


def _embed(model, crops):
    return np.stack([np.frombuffer(crop, np.uint8, 128) - 127.5 for crop in crops])


OPERATIONS = {
    "enroll": lambda g, f: g.enroll("Di", _face("Di"), details={"badge": 4}),
    "enroll_many": lambda g, f: g.enroll_many((f"p{n}", _face(f"p{n}")) for n in range(20)),
    "enroll_sighting": lambda g, f: g.enroll_sighting("Courier", 16),
    "add_person": lambda g, f: g.add_person("Di"),
    "verify": lambda g, f: g.verify("Ada", _face("Ada"), request_id="once"),
    "identify": lambda g, f: g.identify([_face("Ada"), _face("Bo")]),
    "update": lambda g, f: g.update(),
    "confirm": lambda g, f: g.confirm(13, "Ada"),
    "vouch": lambda g, f: g.vouch(13, "Ada"),
    "reject": lambda g, f: g.reject(14),
    "dismiss": lambda g, f: g.dismiss([16]),
    "reset": lambda g, f: g.reset("Ada"),
    "undo": lambda g, f: g.undo(),
    "retract": lambda g, f: g.retract(2),
    "rename": lambda g, f: g.rename("Ada", "Ada L", details={"badge": 1}),
    "set_details": lambda g, f: g.set_details("Ada", {"badge": 1}),
    "set_person": lambda g, f: g.set_person("Ada", suspended=True),
    "merge": lambda g, f: g.merge("Ada", "Bo"),
    "forget": lambda g, f: g.forget("Ada"),
    "remove_faces": lambda g, f: g.remove_faces([1]),
    "purge": lambda g, f: g.purge(),
    "configure": lambda g, f: g.configure(max_templates=1, keep_crops=False),
    "change_key": lambda g, f: g.change_key(KEY),
    "import": lambda g, f: g.restore(f.parent / "di.zip"),
    "restore": lambda g, f: g.restore_backup(f.parent / "di.db"),
    "backup": lambda g, f: g.backup(f / "copy"),
    "export": lambda g, f: g.export(f / "copy", "Ada"),
    "repair": lambda g, f: g.repair(),
    "reembed": lambda g, f: g.reembed(
        "sface", cropped=True, force=True, backup=False, embed=_embed
    ),
    "set_source": lambda g, f: g.set_source("door", liveness="require"),
    "remove_source": lambda g, f: g.remove_source("door"),
    "set_receiver": lambda g, f: g.set_receiver("hook", only="known"),
    "advance_receiver": lambda g, f: g.advance_receiver("hook", "server", g.last_event),
    "remove_receiver": lambda g, f: g.remove_receiver("hook"),
    "add_key": lambda g, f: g.keyring().create("second", "admin"),
    "revoke_key": lambda g, f: g.keyring().revoke("kiosk"),
}


def reopen(location):
    try:
        return Gallery(location, key="")
    except errors.EncryptionKeyError:
        return Gallery(location, key=KEY)


def _is_empty_scratch(file):
    """SQLite opens only a path, so a backup's scratch file has a name until it is open."""
    return file.name.startswith("stillme-") and not file.stat().st_size


def state(location, folder):
    """Without times and random ids, so that two runs of an operation agree."""
    with reopen(location) as g:
        status = g.status()
        return {
            "settings": (status.settings, status.encrypted, status.pending),
            "people": [(p.name, p.enrolled, p.details, p.suspended) for p in g.people()],
            "templates": template_ids(g),
            "scores": g.scores([_face("Ada")]).round(3).tolist(),
            "sightings": [(s.id, s.held_for, s.rejected, s.has_crop) for s in g.sightings()],
            "events": [(e.id, e.person) for e in g.events()],
            "history": [(u.id, u.kind, u.undone) for u in g.history()],
            "sources": [(s.name, s.url, s.liveness) for s in g.sources()],
            "receivers": [(r.name, r.only, r.cursor) for r in g.receivers()],
            "keys": [key.name for key in g.keyring().keys()],  # noqa: SIM118
            # A copy is recorded before it gets its name, so an entry may outlive a failed one.
            "audit": [e.action for e in g.audit() if e.action not in ("backup", "export")],
            "files": sorted(file.name for file in folder.iterdir() if not _is_empty_scratch(file)),
            "damage": g.check(),
        }


def on_each_write(gallery, act):
    """Call `act` before each statement that writes, and before each commit."""
    with gallery._db.store.read() as tx:
        engine = tx.connection.engine

    def before_statement(cursor, statement, *rest):
        if not statement.startswith(("SELECT", "BEGIN", "PRAGMA", "RESET", "SET")):
            act()

    for name in ("do_execute", "do_executemany", "do_execute_no_params"):
        event.listen(engine, name, before_statement)

    def commit(connection):
        try:
            act()
        except Exception:  # a commit that fails ends its transaction
            connection.rollback()
            raise
        connection.commit()

    engine.dialect.do_commit = commit


def run_until_killed(location, operation, folder, pipe, last_write):
    """It reports its start and its end, and kills itself at `last_write` if it gets there."""
    gallery, writes = Gallery(location), []

    def count():
        writes.append(None)
        if len(writes) == last_write:
            os.kill(os.getpid(), signal.SIGKILL)

    on_each_write(gallery, count)
    pipe.send("started")
    began = time.perf_counter()
    OPERATIONS[operation](gallery, folder)
    pipe.send((len(writes), time.perf_counter() - began))
    time.sleep(60)
