"""Moving a gallery to another model, from its stored crops."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from stillme.errors import ConflictError, ModelError, UnknownOutcomeError, WorseModelError
from stillme.gallery import comparing, snapshots
from stillme.gallery.custody import Custody
from stillme.gallery.edits import Edits
from stillme.gallery.samples import normalised
from stillme.gallery.setup import Setup
from stillme.records import Comparison, Floats, Reembedding
from stillme.store import Transaction, audit, people, retention, staging, states
from stillme.store.transaction import dump_settings
from stillme.vision import ModelSpec, find_model

Embed = Callable[[ModelSpec, Sequence[bytes]], Floats]
_BATCH = 256  # crops between commits


class Reembedder(Custody):
    def preview_reembed(
        self, model: str, *, cropped: bool | None = None, embed: Embed | None = None
    ) -> Comparison:
        """How well that model would name the stored faces, beside the present one."""
        with self._db.read() as tx:
            old, new = self._cache.setup(tx), self._target(tx, model, cropped)
            # A model that has changed since it made the vectors cannot serve anyway.
            comparable = old.signature == tx.header.signature
            sample = comparing.labelled_faces(tx) if comparable else []
        return comparing.compare(sample, old, new, _embedder(new, embed))

    def reembed(
        self,
        model: str,
        *,
        cropped: bool | None = None,
        drop_missing: bool = False,
        force: bool = False,
        backup: str | os.PathLike[str] | bool = True,
        embed: Embed | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Reembedding:
        """The old model serves until every face is done, and a second call goes on from a stop.

        Sightings, history and a fixed threshold are the old model's, and are erased, so a `backup`
        is kept: beside the gallery unless a path is given. Unless forced, it refuses a model that
        is clearly worse on the stored faces. It refuses to lose enrolled faces that have no crop,
        unless `drop_missing`. `embed` may spread the work; `progress` is told how many crops are
        done, of how many.
        """
        with self._db.read() as tx:
            setup = self._target(tx, model, cropped)
            if _uses(tx, setup):
                return Reembedding(setup.settings.model, 0, 0, 0)
            _require_crops(tx, drop_missing)
        if not isinstance(backup, bool) and os.path.lexists(backup):
            raise ConflictError(f"{backup} already exists; choose another name or remove it")
        comparison = self.preview_reembed(model, cropped=cropped, embed=embed)
        if comparison.clear_loss and not force:
            raise WorseModelError(
                f"that model is clearly worse here: {comparison}; force it if that is meant"
            )
        done = self._stage(setup, embed, progress, 0)
        kept = self._back_up_first(backup)
        try:
            while (result := self._try_switch(model, cropped, drop_missing)) is None:
                done = self._stage(setup, embed, progress, done)
        except Exception as error:
            if kept and not isinstance(error, UnknownOutcomeError):
                kept.unlink(missing_ok=True)
            raise
        self._db.store.scrub()
        return replace(result, comparison=comparison, backup=str(kept) if kept else None)

    def reembed_backups(self) -> list[Path]:
        """Those that `reembed` named itself and that still exist. They outlast `forget`."""
        if (stem := self._backup_stem()) is None or not stem.parent.is_dir():
            return []
        return sorted(path for path in stem.parent.iterdir() if _is_backup(path, stem))

    def _backup_stem(self) -> Path | None:
        if (file := self._db.store.file) is not None:
            return file.with_name(f"{file.stem}.before-reembed-")
        if self._db.store.label == ":memory:":
            return None
        from platformdirs import user_data_path

        with self._db.read() as tx:
            uid = tx.header.uid
        return user_data_path("stillme") / f"{uid}.before-reembed-"

    def _back_up_first(self, backup: str | os.PathLike[str] | bool) -> Path | None:
        if not isinstance(backup, bool):
            path = Path(backup)
        elif backup and (stem := self._backup_stem()):
            stem.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            paths = (Path(f"{stem}{number}.db") for number in count(1))
            path = next(path for path in paths if not os.path.lexists(path))
        else:
            return None
        self.backup(path)
        return path

    def _target(self, tx: Transaction, model: str, cropped: bool | None) -> Setup:
        if (name := find_model(model).name).startswith("external:"):
            raise ModelError(f"stillme cannot run {name}, so it cannot embed faces with it")
        tight = tx.settings.cropped if cropped is None else cropped
        settings = tx.settings.changed(model=name, cropped=tight, threshold=None)
        return self._cache.setup_for(settings)

    def _stage(
        self,
        setup: Setup,
        embed: Embed | None,
        progress: Callable[[int, int], None] | None,
        done: int,
    ) -> int:
        with self._db.write() as tx:
            staging.discard_others(tx, setup.signature)
            total, last = done + staging.count_waiting(tx), 0
        while crops := self._waiting_crops(last):
            made = _embedder(setup, embed)(list(crops.values()))
            vectors = [normalised(vector, setup.model.length) for vector in made]
            with self._db.write() as tx:
                staging.add(tx, setup.signature, dict(zip(crops, vectors, strict=True)))
            done, last = done + len(crops), max(crops)
            if progress:
                progress(done, max(done, total))
        return done

    def _waiting_crops(self, after: int) -> dict[int, bytes]:
        with self._db.read() as tx:
            return staging.waiting(tx, after, _BATCH)

    def _try_switch(
        self, model: str, cropped: bool | None, drop_missing: bool
    ) -> Reembedding | None:
        """None if somebody was enrolled meanwhile."""
        with self._db.write() as tx:
            if _uses(tx, setup := self._target(tx, model, cropped)):
                return Reembedding(setup.settings.model, 0, 0, 0)
            _require_crops(tx, drop_missing)
            staging.discard_others(tx, setup.signature)
            return None if staging.count_waiting(tx) else _switch(tx, setup)


def _is_backup(path: Path, stem: Path) -> bool:
    return path.name.startswith(stem.name) and path.suffix == ".db"


def _embedder(setup: Setup, embed: Embed | None) -> Callable[[Sequence[bytes]], Floats]:
    return partial(embed, setup.model) if embed else setup.reader.embed_crops


def _uses(tx: Transaction, setup: Setup) -> bool:
    return (tx.header.signature, tx.settings.model) == (setup.signature, setup.settings.model)


def _require_crops(tx: Transaction, drop_missing: bool) -> None:
    if not drop_missing and (lacking := staging.names_without_crops(tx)):
        raise ConflictError(
            f"enrolled faces of {len(lacking)} people have no crop to embed again "
            f"({', '.join(lacking[:10])}); `drop_missing` goes on without those faces"
        )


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
