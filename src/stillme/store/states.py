"""The policy's state: named arrays, stored by the hash of their content."""

import hashlib
import io
import json

import numpy as np
from sqlalchemy import delete, insert, select, update

from stillme.errors import PolicyError
from stillme.matching.protocol import State
from stillme.store.schema import arrays, updates
from stillme.store.transaction import Transaction, batches


def load(tx: Transaction) -> State:
    digests = json.loads(tx.header.state)
    if not digests:
        return {}
    rows = tx.run(select(arrays).where(arrays.c.id.in_(digests.values())))
    stored = {digest: tx.codec.unseal(content) for digest, content in rows}
    return {name: np.load(io.BytesIO(stored[digest])) for name, digest in digests.items()}


def save(tx: Transaction, state: State) -> None:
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
    bring_back(tx, json.dumps(digests))


def bring_back(tx: Transaction, saved: str) -> None:
    if saved != tx.header.state:
        tx.header.state = saved
        tx.next_revision()


def replace_all(tx: Transaction, state: State) -> None:
    """Put `state` in force, and leave no earlier one for `undo` to find."""
    tx.run(update(updates).values(state_before=None))
    tx.run(delete(arrays))
    save(tx, state)


def remove_unused(tx: Transaction) -> None:
    saved = tx.run(select(updates.c.state_before).distinct()).scalars()
    used = {d for state in (tx.header.state, *saved) for d in json.loads(state or "{}").values()}
    for batch in batches(list(set(tx.run(select(arrays.c.id)).scalars()) - used)):
        tx.run(delete(arrays).where(arrays.c.id.in_(batch)))
