"""Bringing what a gallery holds into line with new settings."""

from stillme.errors import SettingsError
from stillme.gallery import snapshots, thresholds
from stillme.gallery.edits import Edits
from stillme.gallery.index import Index
from stillme.gallery.setup import Setup
from stillme.records import Losses, Settings
from stillme.store import Transaction, audit, faces, people, retention, sightings
from stillme.store.schema import Standing
from stillme.store.transaction import dump_settings


def apply(tx: Transaction, setup: Setup, *, force: bool) -> Losses:
    """Store the settings of `setup`, and erase what they no longer allow."""
    if retention.anything_expired(tx):  # so as not to count what has gone already
        retention.expire(tx)
    old, new, before = tx.settings, setup.settings, retention.census(tx)
    if new.audit_days < old.audit_days and audit.actor().by_key:
        raise SettingsError(
            "no key may shorten audit_days; that takes access to the gallery itself"
        )
    tx.header.settings = dump_settings(new)
    tx.reload_indexes(same_faces=True)
    _shorten(tx, old)
    if (new.max_templates, new.policy) != (old.max_templates, old.policy):
        (edits := Edits(tx, setup)).choose_again(people.all_ids(tx), "the settings changed")
        if new.max_templates < old.max_templates:
            dropped = [step for step in edits.steps if step.after == Standing.DROPPED]
            faces.remove(tx, [step.face or 0 for step in dropped])
            sightings.remove(tx, [step.sighting or 0 for step in dropped])
    if (new.policy, new.scorer, new.threshold) != (old.policy, old.scorer, old.threshold):
        if new.threshold is not None:
            thresholds.check(setup, Index().view(tx, setup), force=force)
        snapshots.rebuild_state(tx, setup)
    after = retention.census(tx)
    losses = Losses(**{kind: before[kind] - after[kind] for kind in before})
    if losses:
        retention.erase_soon(tx)
    audit.add_change(tx, "change settings", None, vars(old), vars(new))
    return losses


def _shorten(tx: Transaction, old: Settings) -> None:
    new = tx.settings
    if old.keep_crops and not new.keep_crops:
        faces.remove_crops(tx)
        sightings.remove_crops(tx)
    if old.keep_stranger_crops and not new.keep_stranger_crops:
        sightings.remove_crops(tx, strangers_only=True)
    retention.shorten(tx, old)
