"""The in-memory index: a disposable cache of the store, refreshed from its log of changes."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from stillme.gallery.setup import Setup
from stillme.matching.likeness import Likeness
from stillme.matching.profiles import ProfileTable
from stillme.matching.protocol import NOBODY, Holdings, Matcher, State
from stillme.records import Floats, Integers, Threshold
from stillme.store import Transaction, faces, people, states
from stillme.store.transaction import batches


@dataclass(frozen=True)
class View:
    """The gallery at one revision. It lists the people who have templates, by rising id."""

    setup: Setup
    epoch: int
    signature: str
    length: int | None = None
    revision: int = -1
    names: list[str] = field(default_factory=list)
    table: ProfileTable = field(default_factory=ProfileTable)
    state_key: str | None = None
    state: State = field(default_factory=dict)

    @property
    def ids(self) -> Integers:
        return self.table.ids

    @property
    def profiles(self) -> Floats:
        return self.table.profiles

    @cached_property
    def matcher(self) -> Matcher:
        return self.setup.scorer.matcher(self.profiles, self.state, self.setup.table)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness.of(self.setup.table, self.profiles[0])

    @cached_property
    def ids_by_name(self) -> dict[str, int]:
        return dict(zip(self.names, self.ids.tolist(), strict=True))

    def row(self, person_id: int) -> int:
        row = int(self.ids.searchsorted(person_id))
        return row if row < len(self.ids) and self.ids[row] == person_id else NOBODY

    def without_learning(self, ids: Integers, held: Holdings) -> "View":
        """These people as they would be matched by their enrolled faces alone."""
        enrolled = replace(held, in_use=held.enrolled).take(held.enrolled)
        table = ProfileTable(ids, self.setup.scorer.summarise(enrolled))
        names = [self.names[row] for row in self.table.rows(ids)]
        return replace(self, names=names, table=table, state={})

    def threshold(self, source: str, *, identify: bool) -> Threshold:
        settings = self.setup.settings
        if settings.threshold is not None:
            return Threshold(settings.threshold, "set by the operator")
        if not self.names:
            return Threshold(np.inf, "nobody is enrolled")
        return self.matcher.threshold(settings.false_accept_rate, source, identify=identify)


class Index:
    def __init__(self) -> None:
        self._view: View | None = None
        self._lock = threading.Lock()

    @property
    def last_view(self) -> View | None:
        """It may be out of date."""
        return self._view

    def view(self, tx: Transaction, setup: Setup) -> View:
        """Call it before `tx` writes anything, since that may yet be rolled back."""
        header, view = tx.header, self._view
        if view is not None and view.revision == header.revision:
            return view
        with self._lock:
            view = self._view
            if view is not None and view.revision >= header.revision:
                if view.revision == header.revision or not tx.writes:
                    return view
                view = None  # a writer sees the latest, so the database was put back in time
            self._view = None  # should loading fail half way, its table is not to be trusted
            caught_up = view and view.epoch == header.epoch and _catch_up(view, tx)
            view = None  # frees the old profiles before new ones are loaded
            self._view = caught_up or _catch_up(View(setup, header.epoch, header.signature), tx)
            if self._view is None:
                raise RuntimeError("an empty index takes people in any order")
            return self._view


def _catch_up(view: View, tx: Transaction) -> View | None:
    """None when somebody would have to be inserted in the middle."""
    changed = people.changed_since(tx, view.revision)
    table, names = view.table, view.names.copy()
    for batch in batches(changed, 2000):
        named = dict(batch)
        ids, holdings = faces.holdings(tx, list(named))
        if not len(ids):
            continue
        rows = table.rows(ids)
        if len(table.ids) and (ids[rows == NOBODY] < table.ids[-1]).any():
            return None
        room = len(view.names) + len(changed)
        table = table.with_people(ids, view.setup.scorer.summarise(holdings), room, view.table)
        for row, person in zip(rows.tolist(), ids.tolist(), strict=True):
            if row == NOBODY:
                names.append(named[person])
            else:
                names[row] = named[person]
    state = view.state if view.state_key == tx.header.state else states.load(tx)
    return replace(
        view,
        length=tx.header.length,
        revision=tx.header.revision,
        names=names,
        table=table,
        state_key=tx.header.state,
        state=state,
    )
