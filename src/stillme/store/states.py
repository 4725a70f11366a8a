"""The policy's state and the calibration: named arrays, stored by the hash of their content."""

import hashlib
import io
import json
from typing import Literal, get_args

import numpy as np
from sqlalchemy import delete, insert, select, update

from stillme.errors import PolicyError
from stillme.matching.protocol import State
from stillme.store import damage
from stillme.store.schema import arrays, updates
from stillme.store.transaction import Transaction, batches

Slot = Literal["state", "calibration"]  # a field of the header; an update keeps SLOT_before
SLOTS: tuple[Slot, ...] = get_args(Slot)


def load(tx: Transaction, slot: Slot) -> State:
    digests = json.loads(getattr(tx.header, slot))
    if not digests:
        return {}
    rows = tx.run(select(arrays).where(arrays.c.id.in_(digests.values())))
    stored = {digest: plain for digest, content in rows if (plain := tx.codec.sound(content))}
    if stored.keys() != set(digests.values()):  # as in a new gallery, which is on the strict side
        damage.warn(tx, "the calibration" if slot == "calibration" else "the policy's state")
        return {}
    return {name: np.load(io.BytesIO(stored[digest])) for name, digest in digests.items()}


def save(tx: Transaction, slot: Slot, state: State) -> None:
    contents, digests = {}, {}
    for name, array in sorted(state.items()):
        try:
            np.save(content := io.BytesIO(), array, allow_pickle=False)
        except ValueError:
            raise PolicyError(f"the policy's state {name!r} is not a plain array") from None
        digests[name] = hashlib.sha256(content.getbuffer()).hexdigest()
        contents[digests[name]] = content.getvalue()
    known = set(tx.run(select(arrays.c.id).where(arrays.c.id.in_(contents))).scalars())
    new = [{"id": d, "content": tx.codec.seal(c)} for d, c in contents.items() if d not in known]
    tx.run_each(insert(arrays), new)
    bring_back(tx, slot, json.dumps(digests))


def bring_back(tx: Transaction, slot: Slot, saved: str) -> None:
    if saved != getattr(tx.header, slot):
        setattr(tx.header, slot, saved)
        tx.next_revision()


def in_force(tx: Transaction) -> dict[str, str]:
    """As an update's row keeps them, for `undo`."""
    return {f"{slot}_before": getattr(tx.header, slot) for slot in SLOTS}


def replace_all(tx: Transaction, slot: Slot, state: State) -> None:
    """Put `state` in force, and leave no earlier one for `undo` to find."""
    tx.run(update(updates).values({f"{slot}_before": None}))
    save(tx, slot, state)
    remove_unused(tx)


def remove_unused(tx: Transaction) -> None:
    current = in_force(tx)
    saved = [
        *current.values(),
        *(s for row in tx.run(select(*updates.c[*current]).distinct()) for s in row),
    ]
    used = {digest for state in set(saved) for digest in json.loads(state or "{}").values()}
    for batch in batches(list(set(tx.run(select(arrays.c.id)).scalars()) - used)):
        tx.run(delete(arrays).where(arrays.c.id.in_(batch)))
