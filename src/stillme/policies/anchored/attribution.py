"""Attributing sightings to people. They are clustered, and each cluster is judged as a whole.

Scores here are in widths above the centre of the impostors' scores.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stillme.matching.anchored import enrolled_sums
from stillme.matching.constants import CLEAR_RATE, CORE_GAP, SAME_IDENTITY, SAME_VISITOR
from stillme.matching.grouping import group, one_per_visit
from stillme.matching.protocol import NOBODY
from stillme.matching.ranking import Ranking
from stillme.matching.space import Space
from stillme.matching.tails import deviations
from stillme.matching.vectors import group_means, group_sums, lengths_of, ranks_within
from stillme.policies.anchored import constants
from stillme.policies.anchored.shortlist import clear_score
from stillme.policies.protocol import Snapshot
from stillme.records import Floats, Integers, Mask

if TYPE_CHECKING:
    from stillme.policies.anchored.policy import Anchored

_ROUNDS = 3
_BLOCK = 1600  # sightings grouped at once


class Attribution:
    """The shortlisted visits, and the people whom they may show, who are numbered afresh."""

    def __init__(
        self, policy: Anchored, snapshot: Snapshot, space: Space, rows: Integers, found: Ranking
    ) -> None:
        crowding = min(constants.MARGIN_PEOPLE / snapshot.population.size, 1)
        self._clear = clear_score(snapshot.population.size)
        self.space, self.margin = space, policy.margin * crowding**0.5
        self.people = np.unique(found.person)
        self.faces, self.face_rows = snapshot.holdings.of(self.people)
        faces, buffer = self.faces, snapshot.sightings
        # While its sighting is on the list, a learned face is attributed again each time.
        self.on_probation = np.isin(faces.sighting, buffer.ids[rows]) & ~faces.supervised
        self.on_probation &= bool(policy.probation)

        places, (self.group, *self._identities) = self._grouped(
            snapshot, rows, found, policy.groups
        )
        self.rows, self.visits = rows[places], buffer.take(rows[places])
        nearest = np.searchsorted(self.people, found.person)
        self.person = nearest[places]
        self.strangers = 1 - (found.best > self._clear).sum() / len(buffer)
        self.bound = _bounds(snapshot, space, found, nearest)[self.person]
        self.lead = (found.best - found.second)[places]
        self.probes = space.seen(self.visits)
        self.sizes = np.bincount(self.group)
        self.permitted = snapshot.permits(self.rows, self.people[self.person])
        # A sighting that somebody else claimed, or that was rejected for them, is no evidence.
        all_fit = replace(buffer, learnable=np.ones(len(buffer), bool))
        self._undisputed = replace(snapshot, sightings=all_fit).permits(
            self.rows, self.people[self.person]
        )

        if not (snapshot.table and snapshot.table.conditions):
            self._undisputed &= self._recognised(snapshot, found.best[places])

        settled = ~faces.supervised & ~self.on_probation & faces.in_use & (faces.leans_on == NOBODY)
        self.sums, self.weights = enrolled_sums(faces)
        self.sums += group_sums(faces.vectors[settled], faces.person[settled], faces.people)
        self.weights += np.bincount(faces.person[settled], minlength=faces.people)
        self.joined, self.look_alike = self._join()
        self.score = self._scores(self.joined)
        self.leans_on = self._leaning()

    def _grouped(
        self, snapshot: Snapshot, rows: Integers, found: Ranking, groups: bool
    ) -> tuple[Integers, Integers]:
        """A place in the list for each visit, and rows of labels: its group, then its identity."""
        spread, table = self.space.spread(""), snapshot.table
        places, labels, count = [], [], 0
        # Where genuine scores are very high, only a second, finer cut separates a look-alike.
        # A median would be the look-alike's own score once they make most of the visits.
        usual = float(np.mean(np.append(found.best[found.best > self._clear], 0)))
        widths = (
            SAME_VISITOR if groups else np.inf,
            SAME_IDENTITY,
            max(SAME_IDENTITY, usual - CORE_GAP),
        )
        levels = [min(spread.centre + each * spread.width, 1) for each in widths]
        for block in np.array_split(np.arange(len(rows)), len(rows) // _BLOCK + 1):
            seen = snapshot.sightings.take(rows[block])
            learned = np.isin(seen.ids, self.faces.sighting)
            distinct = one_per_visit(seen, table.mean if table else spread.centre, learned)
            whitened = self.space.whiten(seen.vectors[distinct])
            places.append(block[distinct])
            labels.append(count + group(whitened, *levels))
            count = int(labels[-1].max()) + 1
        return np.concatenate(places), np.hstack(labels)

    def means_with(self, joined: Mask, weights: Floats | None = None) -> tuple[Floats, Floats]:
        """Everybody's sum of faces with these visits counted in, and how many that is."""
        vectors = self.visits.vectors if weights is None else self.visits.vectors * weights[:, None]
        counts = np.bincount(self.person[joined], minlength=len(self.sums)).astype(np.float32)
        added = group_means(vectors[joined], self.person[joined], len(counts)) * counts[:, None]
        return self.sums + added, self.weights + counts

    def _scores(self, joined: Mask) -> Floats:
        """Each visit against its person's mean, from which it is itself left out."""
        sums, counts = self.means_with(joined)
        own = joined.astype(np.float32)[:, None]
        others = sums[self.person] - own * self.visits.vectors
        others /= np.maximum(counts[self.person, None] - own, 1)
        scores = self.space.paired(self.probes, self.space.references(others))
        return self.space.in_widths(scores, self.visits.sources)

    def _recognised(self, snapshot: Snapshot, scores: Floats) -> Mask:
        """Whether each visit's person matches too often for chance, whatever the model's tail."""
        clear, seen = scores > self._clear, len(snapshot.sightings)
        if clear.sum() >= constants.RECOGNISED_SHARE * len(clear):
            return np.ones(len(clear), bool)
        # Faces that the model fails on are all alike, so each identity counts once.
        firsts = np.unique(self._identities[0][clear], return_index=True)[1]
        matches = np.bincount(self.person[clear][firsts], minlength=len(self.people))
        often: Mask = matches[self.person] > 3 + CLEAR_RATE * seen
        return often

    def _cohesion(self, labels: Integers) -> Floats:
        """For each visit, the length of the mean face of those with its label."""
        return lengths_of(group_means(self.probes.whitened, labels, int(labels.max()) + 1))[labels]

    def _join(self) -> tuple[Mask, Mask]:
        """The visits that show their person, and those of a look-alike who passes for them."""
        # A visitor who is nearest to a different person each day is none of them.
        pairs = np.unique(self.group * len(self.sums) + self.person, return_inverse=True)[1]
        agreed = np.bincount(pairs)[pairs] / self.sizes[self.group]
        sure = self._undisputed & (agreed > 0.5) & (_mean_by(pairs, self.lead) > self.margin)
        # A group's mean score varies less than one face's, so its bound is lower.
        bound = self.bound * self._cohesion(self.group) ** constants.GROUP_CREDIT

        joined = np.zeros(len(self.rows), bool)
        first = scores = self._scores(joined)
        for _ in range(_ROUNDS):
            # A group needs at least one face that `verify` would accept.
            accepted = _mean_by(self.group, (scores > deviations(1e-3)).astype(np.float32)) > 0
            joined |= sure & accepted & (_mean_by(self.group, scores) > bound)
            scores = self._scores(joined)
        look_alike = joined & np.any(
            [self._look_alikes(joined, first, i) for i in self._identities], 0
        )
        return joined & ~look_alike, look_alike

    def _look_alikes(self, joined: Mask, scores: Floats, identity: Integers) -> Mask:
        """Visits that match each other better than the member, who is still seen meanwhile."""
        scores, times, spread = _mean_by(identity, scores), self.visits.times, self.space.spread("")
        size = np.bincount(identity)[identity]
        mutual = (self._cohesion(identity) ** 2 * size - 1) / np.maximum(size - 1, 1)
        best = np.full(len(self.sums), -np.inf)
        np.maximum.at(best, self.person[joined], scores[joined])
        weaker = scores < best[self.person] - constants.LOOK_ALIKE_GAP
        member_last, visitor_first = np.zeros(len(best)), np.full(identity.max() + 1, np.inf)
        np.maximum.at(member_last, self.person[joined & ~weaker], times[joined & ~weaker])
        np.minimum.at(visitor_first, identity, times)
        since = np.minimum(visitor_first[identity], times.max() - constants.ABSENCE)
        meanwhile = member_last[self.person] > since
        apart = (mutual - spread.centre) / spread.width > scores + CORE_GAP
        found: Mask = (size > 1) & weaker & meanwhile & apart
        return found

    def _leaning(self) -> Integers:
        """For a visit that matches only a confirmed face, that face's row; otherwise NOBODY."""
        rows = np.flatnonzero(self.faces.confirmed)
        if not len(rows):
            return np.full(len(self.rows), NOBODY)
        scores = self.space.scores(self.probes, self.space.references(self.faces.vectors[rows]))
        scores = self.space.in_widths(scores, self.visits.sources)
        scores[self.person[:, None] != self.faces.person[rows]] = -np.inf
        matches = self._undisputed & ~self.joined & (scores.max(1) > self._clear + 1)
        return np.where(matches, rows[scores.argmax(1)], NOBODY)

    def ages(self) -> Floats:
        """Of joined visits, among their person's: from 0 for the newest to 1 for the oldest."""
        person = np.where(self.joined, self.person, len(self.sums))
        place = ranks_within(person, self.visits.times) + 0.5
        return (place / np.bincount(person)[person]).astype(np.float32)


def _mean_by(labels: Integers, values: Floats) -> Floats:
    """For each row, the mean over the rows with its label."""
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return means.astype(np.float32)[labels]


def _bounds(snapshot: Snapshot, space: Space, found: Ranking, person: Integers) -> Floats:
    """For each person, the score at which few strangers are attributed for each true visit.

    It rises with the number of strangers seen, and for somebody who is seldom recognised.
    """
    people = snapshot.population.size
    seen, named = len(snapshot.sightings), found.best > deviations(1e-3 / people)
    by_chance = 2e-3 * seen / people
    own = np.maximum(np.bincount(person[named], minlength=person.max() + 1) - by_chance, 0)
    # As a prior, add the average person's visits, up to the number of templates.
    true = own + max(min(own.sum() / people, snapshot.max_templates), 1 / people)
    rates = constants.FALSE_DISCOVERY_RATE * true / max(seen - named.sum(), 1)
    rates = np.minimum(rates, constants.LOOSEST_RATE) * min(snapshot.false_accept_rate / 1e-3, 1)
    bounds = np.array([*map(deviations, rates.tolist())], np.float32)
    if snapshot.threshold is not None:
        spread = space.spread("")
        np.maximum(bounds, (snapshot.threshold - spread.centre) / spread.width, out=bounds)
    return bounds
