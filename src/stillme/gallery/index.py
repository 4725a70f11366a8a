"""The in-memory index: a disposable cache of the store, refreshed from its log of changes."""

import threading
import time
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from stillme.gallery import profiles
from stillme.gallery.setup import Setup
from stillme.matching.anchored import AnchoredMatcher
from stillme.matching.calibration import Calibration
from stillme.matching.constants import LARGE_GALLERY
from stillme.matching.levels import CosineLevels
from stillme.matching.profiles import ProfileTable
from stillme.matching.protocol import NOBODY, Matcher
from stillme.matching.search import Search
from stillme.records import Floats, Integers, SourceRules, Threshold
from stillme.records.text import name_key
from stillme.store import Transaction, faces, lineage, people, sources, states
from stillme.vision.cpu import cores

_REMEMBERED = 1000  # people
_USUAL_RULES = {False: SourceRules("off"), True: SourceRules("check")}  # by whether it is a camera


@dataclass(frozen=True)
class GalleryView:
    """The gallery at one revision. It lists the people who have templates, by rising id."""

    setup: Setup
    epoch: int
    signature: str
    length: int | None = None
    revision: int = -1
    stamp: int = -1
    names: list[str] = field(default_factory=list)
    table: ProfileTable = field(default_factory=ProfileTable)
    calibration_key: str | None = None
    calibration: Calibration = field(default_factory=Calibration)
    search: Search = field(default_factory=Search)
    rejected: faces.Vectors | None = None
    barred: dict[int, float | None] = field(default_factory=dict)  # from when; None: suspended
    stored_sources: dict[str, sources.Stored] = field(default_factory=dict)

    @property
    def ids(self) -> Integers:
        return self.table.ids

    @property
    def profiles(self) -> Floats:
        return self.table.profiles

    @cached_property
    def matcher(self) -> Matcher:
        return self.setup.scorer.matcher(self.profiles, self.calibration)

    @cached_property
    def searcher(self) -> AnchoredMatcher | None:
        """The matcher, if the gallery is large and it can find the best people by `search`."""
        large = len(self.names) > LARGE_GALLERY
        return self.matcher if large and isinstance(self.matcher, AnchoredMatcher) else None

    @cached_property
    def everybody(self) -> Integers:
        return np.arange(len(self.names))

    @cached_property
    def levels(self) -> CosineLevels:
        return CosineLevels.of(self.setup.table, self.profiles[0])

    @cached_property
    def ids_by_name(self) -> dict[str, int]:
        """Empty for a large gallery, where asking the store costs less than keeping it current."""
        if len(self.names) > LARGE_GALLERY:
            return {}
        return dict(zip(self.names, self.ids.tolist(), strict=True))

    def row(self, person_id: int) -> int:
        row = int(self.ids.searchsorted(person_id))
        return row if row < len(self.ids) and self.ids[row] == person_id else NOBODY

    def source_name(self, given: str | None) -> str:
        return "" if given is None else sources.spelling(self.stored_sources, given)

    def rules(self, source: str, from_camera: bool) -> SourceRules:
        """With the default for liveness filled in."""
        if (stored := self.stored_sources.get(name_key(source))) is None:
            return _USUAL_RULES[bool(from_camera)]
        usual = _USUAL_RULES[bool(from_camera) or stored.is_camera]
        return replace(stored.rules, liveness=stored.rules.liveness or usual.liveness)

    @cached_property
    def _unlearned(self) -> dict[int, Matcher | None]:
        return {}

    def without_learning(self, tx: Transaction, person: int) -> Matcher | None:
        """For one person's enrolled faces alone. None if that is how they are matched anyway."""
        if person not in self._unlearned:
            _, theirs = faces.holdings(tx, [person])
            matcher = None
            if self.calibration.through or not theirs.enrolled.all():
                blank = Calibration(
                    self.levels.table, self.calibration.fixed, enrolled=len(self.names)
                )
                profile = self.setup.scorer.summarise(theirs.enrolled_only())
                matcher = self.setup.scorer.matcher(profile, blank)
            if len(self._unlearned) > _REMEMBERED:
                self._unlearned.clear()
            self._unlearned[person] = matcher
        return self._unlearned[person]

    def rate(self, source: str, asked: float | None = None) -> float:
        """The strictest of the gallery's, the source's and the one that a call asks for."""
        stored = self.stored_sources.get(name_key(source))
        own = None if stored is None else stored.rules.false_accept_rate
        return min(self.setup.settings.false_accept_rate, own or 1, asked or 1)

    def threshold(self, source: str, *, identify: bool, asked: float | None = None) -> Threshold:
        settings, rate = self.setup.settings, self.rate(source, asked)
        if settings.threshold is not None:
            usual = Threshold(settings.threshold, "set by the operator")
        elif not self.names:
            usual = Threshold(np.inf, "nobody is enrolled")
        else:
            usual = self.matcher.threshold(settings.false_accept_rate, source, identify=identify)
        if not self.names or (asked is None and rate == settings.false_accept_rate):
            return usual
        stricter = self.matcher.threshold(rate, source, identify=identify)
        return stricter if stricter.value > usual.value else usual


class Index:
    def __init__(self) -> None:
        self._view: GalleryView | None = None
        self._lock = threading.Lock()
        self._refreshed = 0.0  # by `perf_counter`

    @property
    def last_view(self) -> GalleryView | None:
        """It may be out of date."""
        return self._view

    def view(self, tx: Transaction, setup: Setup) -> GalleryView:
        """Call it before `tx` writes anything, since that may yet be rolled back."""
        header, view = tx.header, self._view
        if view is not None and view.stamp == header.stamp:
            return view
        with self._lock:
            view = self._view
            if view is not None:
                # A newer view serves only a reader that another thread overtook. To any other
                # transaction it shows that the database was put back in time.
                overtaken = view.revision > header.revision and tx.began < self._refreshed
                if view.stamp == header.stamp or (overtaken and not tx.writes):
                    return view
                if not lineage.includes(tx, view.revision, view.stamp):
                    view = None
            self._refreshed = time.perf_counter()
            self._view = None  # should loading fail half way, its table is not to be trusted
            caught_up = view and view.epoch == header.epoch and _catch_up(view, tx)
            view = None  # frees the old profiles before new ones are loaded
            self._view = caught_up or _catch_up(
                GalleryView(setup, header.epoch, header.signature), tx
            )
            if self._view is None:
                raise RuntimeError("an empty index takes people in any order")
            return self._view


def _catch_up(view: GalleryView, tx: Transaction) -> GalleryView | None:
    """None when somebody would have to be inserted in the middle."""
    count, batches = profiles.changed_since(tx, view.setup.scorer, view.revision)
    table, names, changed = view.table, view.names.copy(), [view.ids[:0]]
    for ids, new_names, vectors in batches:
        if not len(ids):
            continue
        rows = table.rows(ids)
        known = rows != NOBODY
        if len(table.ids) and (ids[~known] < table.ids[-1]).any():
            return None
        table = table.with_people(ids, vectors, len(view.names) + count, view.table)
        # New ids are above all others, so they end the batch.
        for row, name in zip(rows[known].tolist(), new_names, strict=False):
            names[row] = name
        names += new_names[known.sum() :]
        changed.append(ids)
    if view.calibration_key == tx.header.calibration:
        calibration = view.calibration
        search = view.search.after(table.rows(np.concatenate(changed)), len(names))
    else:
        calibration = view.setup.calibration(states.load(tx, "calibration"))
        search = Search(view.setup.threads or cores())
    rejected = faces.rejected(tx)
    barred = view.barred.copy()
    for person, _ in people.changed_since(tx, view.revision) if barred else ():
        barred.pop(person, None)
    return replace(
        view,
        length=tx.header.length,
        revision=tx.header.revision,
        stamp=tx.header.stamp,
        names=names,
        table=table,
        calibration_key=tx.header.calibration,
        calibration=calibration,
        search=search,
        rejected=rejected if len(rejected.ids) else None,
        barred=barred | people.barred_since(tx, view.revision),
        stored_sources=sources.by_key(tx),
    )
