"""Moving a gallery to another model, from its stored crops."""

from collections.abc import Callable, Sequence

from stillme.errors import ConflictError, ModelError
from stillme.gallery import snapshots
from stillme.gallery.core import Core
from stillme.gallery.edits import Edits
from stillme.gallery.samples import normalised
from stillme.gallery.setup import Setup
from stillme.records import Floats, Reembedding
from stillme.store import Transaction, audit, people, retention, staging, states
from stillme.store.transaction import dump_settings
from stillme.vision import ModelSpec, find_model

_BATCH = 256  # crops between commits


class Reembedder(Core):
    def reembed(
        self,
        model: str,
        *,
        cropped: bool | None = None,
        drop_missing: bool = False,
        embed: Callable[[ModelSpec, Sequence[bytes]], Floats] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Reembedding:
        """The old model serves until every face is done, and a second call goes on from a stop.

        Sightings, history and a fixed threshold are the old model's, and are erased. It refuses
        to lose enrolled faces that have no crop, unless `drop_missing`. `embed` may spread the
        work; `progress` is told how many crops are done, of how many.
        """
        name = find_model(model).name
        if name.startswith("external:"):
            raise ModelError(f"stillme cannot run {name}, so it cannot embed faces with it")

        def target(tx: Transaction) -> Setup:
            if not drop_missing and (lacking := staging.names_without_crops(tx)):
                raise ConflictError(
                    f"enrolled faces of {len(lacking)} people have no crop to embed again "
                    f"({', '.join(lacking[:10])}); `drop_missing` goes on without those faces"
                )
            tight = tx.settings.cropped if cropped is None else cropped
            settings = tx.settings.changed(model=name, cropped=tight, threshold=None)
            setup = Setup.of(settings, self._own_policy, self._threads)
            staging.discard_others(tx, setup.signature)
            return setup

        done = 0
        while True:  # until nobody has been enrolled while it worked
            with self._write() as tx:
                setup = target(tx)
                if (tx.header.signature, tx.settings.model) == (setup.signature, name):
                    return Reembedding(name, 0, 0, 0)
                if not (total := done + staging.count_waiting(tx)) > done:
                    result = _switch(tx, setup)
                    break
            last = 0
            while crops := self._waiting_crops(last):
                pictures = list(crops.values())
                made = embed(setup.model, pictures) if embed else setup.reader.embed_crops(pictures)
                vectors = [normalised(vector, setup.model.length) for vector in made]
                with self._write() as tx:
                    staging.add(tx, setup.signature, dict(zip(crops, vectors, strict=True)))
                done, last = done + len(crops), max(crops)
                if progress:
                    progress(done, max(done, total))
        self.store.scrub()
        return result

    def _waiting_crops(self, after: int) -> dict[int, bytes]:
        with self._read() as tx:
            return staging.waiting(tx, after, _BATCH)


def _switch(tx: Transaction, setup: Setup) -> Reembedding:
    audit.add(
        tx, "reembed", before={"model": tx.header.signature}, after={"model": setup.signature}
    )
    erased = retention.purge(tx)
    tx.header.length = staging.vector_length(tx) or setup.model.length
    moved, lost = staging.switch(tx)
    tx.header.settings, tx.header.signature = dump_settings(setup.settings), setup.signature
    Edits(tx, setup).repair(people.all_ids(tx), "the model changed")
    states.replace_all(tx, "calibration", {})
    snapshots.rebuild_state(tx, setup)
    return Reembedding(setup.settings.model, moved, lost, erased)
