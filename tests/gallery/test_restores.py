"""The database is put back in time under a process that keeps running."""

import pytest
from sqlalchemy import delete, insert, select

from stillme import Gallery, errors
from stillme.policies.fifo import Fifo
from stillme.store import faces, schema


def snapshot(gallery):
    """Returns a function that puts every row back, as pg_restore or a failover does."""
    tables = schema.metadata.sorted_tables
    with gallery._db.store.read() as tx:
        saved = {table: [dict(r) for r in tx.run(select(table)).mappings()] for table in tables}

    def restore():
        with gallery._db.store.read() as tx:
            for table in reversed(tables):
                tx.run(delete(table))
            for table in tables:
                tx.run_each(insert(table), saved[table])
            tx.connection.commit()

    return restore


@pytest.mark.parametrize("learn", [True, False])
@pytest.mark.parametrize("since", [["Bo"], ["Bo", "Cy", "Di"], ["Bo", "Cy"]])
def test_nobody_is_taken_for_whoever_had_their_id(gallery, location, crowd, since, learn):
    crowd.enroll(gallery, "first")
    restore = snapshot(gallery)
    crowd.enroll(gallery, "Ada", "Al")
    assert gallery.verify("Ada", crowd.vector("Ada"))
    restore()
    with Gallery(location) as command:
        crowd.enroll(command, *since)
    assert not gallery.verify("Bo", crowd.vector("Ada"), learn=learn)
    assert gallery.verify("Bo", crowd.vector("Bo"), learn=learn)
    assert gallery.names == ["first", *since]


def test_a_reader_notices_a_restore_that_nothing_followed(gallery, crowd):
    restore = snapshot(gallery)
    crowd.enroll(gallery, "Ada")
    assert gallery.names == ["Ada"]
    restore()
    with pytest.raises(errors.UnknownPersonError):
        gallery.verify("Ada", crowd.vector("Ada"), learn=False)


def test_an_update_that_a_restore_interrupts_starts_again(location, crowd):
    class Interrupted(Fifo):
        def update(self, snapshot, state):
            while restores:
                restores.pop()()
                crowd.enroll(other, "Bo")
                crowd.visit(other, "stranger")
            return super().update(snapshot, state)

    with Gallery(location, policy=Interrupted()) as gallery, Gallery(location) as other:
        restores = [snapshot(other)]
        crowd.enroll(gallery, "Ada")
        crowd.visit(gallery, "Ada")
        assert not gallery.update().learned


def test_ordinary_changes_load_only_who_changed(gallery, location, crowd, monkeypatch):
    crowd.enroll(gallery, "Ada", "Bo")
    assert gallery.names
    with Gallery(location) as command:
        crowd.enroll(command, "Cy", "Di")
    loaded, holdings = [], faces.holdings
    monkeypatch.setattr(faces, "holdings", lambda tx, ids: loaded.extend(ids) or holdings(tx, ids))
    assert (len(gallery.names), loaded) == (4, [3, 4])
