"""Verifying and identifying."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from stillme.errors import DamageError, InputError, NoFaceError, SourceOffError
from stillme.gallery import probes
from stillme.gallery.answers import NO_RULES, Answer, Request, Seen, decide
from stillme.gallery.cache import Cache, setup_for_photos
from stillme.gallery.database import Database
from stillme.gallery.index import GalleryView
from stillme.gallery.samples import Sample, faces_in, frames_in, is_photo, seconds
from stillme.matching.constants import LARGE_GALLERY
from stillme.matching.protocol import NOBODY
from stillme.matching.threads import one_thread
from stillme.records import Face, Floats, Match, Region, Visit
from stillme.records.text import clean_text
from stillme.store import Transaction, events, faces, people, retention, sightings
from stillme.store.codec import ADVICE
from stillme.vision import FaceReader, judge_liveness

_COMPARED_ONE_IN = 11  # a prime, so that sources which take turns are all sampled


class Recognising:
    _db: Database
    _cache: Cache

    @property
    def names(self) -> list[str]:
        """Everybody who has a template, in the order of the columns of `scores`."""
        with self._db.read() as tx:
            return self._cache.view(tx).names.copy()

    def faces(
        self, sample: Sample, *, limit: int | None = None, source: str | None = None
    ) -> list[Face]:
        """The faces in a photo, or in the source's region of it, largest first.

        Each is a sample in its own right. A `Visit` gives the largest face of each frame.
        """
        if source is None:
            return _faces(sample, setup_for_photos(self._db, self._cache).reader, limit)
        with self._db.read() as tx:
            view = self._cache.view(tx)
        view.setup.require_signature(view.signature)
        region = view.rules(view.source_name(source), False).region
        return _faces(sample, view.setup.reader, limit, region)

    def preload(self) -> None:
        """Load the templates now, so that the first decision does not wait for them."""
        self.require_model()
        with self._db.read() as tx:
            view = self._cache.view(tx)
            if view.searcher is not None:
                view.searcher.codes(view.search)

    def require_model(self) -> None:
        """Raise if the model has changed since it made the stored vectors."""
        setup_for_photos(self._db, self._cache)

    @one_thread
    def scores(self, samples: Iterable[Sample], *, source: str | None = None) -> Floats:
        """Samples × `names`: the scores that decisions use. A photo counts by its largest face."""
        if isinstance(samples, str | bytes) or not isinstance(samples, Iterable):
            raise InputError("`scores` takes a list of samples, not one")
        reader, found = setup_for_photos(self._db, self._cache).reader, []
        for number, sample in enumerate(samples, 1):
            found.append(_faces(sample, reader, 1))
            if not found[-1]:
                raise NoFaceError(f"no face was found in sample {number}")
        with self._db.read() as tx:
            view = self._cache.view(tx)
        return probes.all_scores(view, found, view.source_name(source))

    def verify(
        self,
        name: str,
        sample: Sample,
        *,
        at: datetime | None = None,
        source: str | None = None,
        learn: bool = True,
        false_accept_rate: float | None = None,
        request_id: str | None = None,
        from_camera: bool = False,
    ) -> Match:
        """Is this the named person? In a photo, only the largest face counts.

        `learn=False` stores nothing. `false_accept_rate` may ask for a stricter rate than the
        gallery's. A call that repeats a `request_id` gets the first answer, and counts once,
        unless that answer accepted somebody whom the gallery would now refuse. `from_camera` checks
        liveness, unless the source has a setting of its own.
        """
        claim, visit = clean_text(name, "the name"), isinstance(sample, Visit)
        request = Request(claim, seconds(at), _source(source), false_accept_rate, request_id, visit)
        return self._recognise(request, sample, learn, from_camera)[0]

    def identify(
        self,
        sample: Sample,
        *,
        at: datetime | None = None,
        source: str | None = None,
        learn: bool = True,
        false_accept_rate: float | None = None,
        request_id: str | None = None,
        from_camera: bool = False,
    ) -> list[Match]:
        """A match for each face, largest first. A list of faces counts as one photo.

        A `Visit` gets one match, or none if no frame shows a face.
        """
        visit = isinstance(sample, Visit)
        request = Request(None, seconds(at), _source(source), false_accept_rate, request_id, visit)
        return self._recognise(request, sample, learn, from_camera)

    @one_thread
    def _recognise(
        self, request: Request, sample: Sample, learn: bool, from_camera: bool
    ) -> list[Match]:
        view = self._cache.last_view
        claimed = view.ids_by_name.get(request.name) if view and request.name else None
        # Storing checks the view in any case, so a photo that will be stored need not ask first,
        # unless rules that may have been lifted since could keep it from getting that far.
        stored_photo = learn and is_photo(sample) and (request.name is None or claimed is not None)
        if view is None or not stored_photo or view.rules(request.source, from_camera) != NO_RULES:
            with self._db.read() as tx:
                view = self._cache.view(tx)
                claimed = _claimed(tx, view, request)
        if is_photo(sample):
            view.setup.require_signature(view.signature)
        request = _under_rules(view, request, from_camera)
        seen = _look(sample, view.setup.reader, request)
        decided = decide(view, request, claimed, seen)
        if not learn or not decided:
            return [decision.match for decision in decided]
        with self._db.write(durable=False) as tx:
            current = self._cache.view(tx)
            if current is view or (
                current.signature == view.signature
                and _under_rules(current, request, from_camera) == request
            ):
                if current is not view:
                    claimed = _claimed(tx, current, request)
                    decided = decide(current, request, claimed, seen)
                _compare_without_learning(tx, current, request, decided)
                return _store_once(tx, current, request, claimed, decided)
        if not is_photo(sample) and current.signature != view.signature:
            view.setup.require_signature(current.signature)
        return self._recognise(request, sample, learn, from_camera)


def _under_rules(view: GalleryView, request: Request, from_camera: bool) -> Request:
    source, rules = view.source_name(request.source), view.rules(request.source, from_camera)
    if not rules.enabled:
        raise SourceOffError(f"the source {source} is turned off")
    if (source, rules) == (request.source, request.rules):
        return request
    return replace(request, source=source, rules=rules)


def _faces(
    sample: Sample, reader: FaceReader, limit: int | None, region: Region | None = None
) -> list[Face]:
    if isinstance(sample, Visit):
        return frames_in(sample, reader, region)
    return faces_in(sample, reader, limit, region)


def _look(sample: Sample, reader: FaceReader, request: Request) -> Seen:
    found = _faces(sample, reader, None if request.name is None else 1, request.rules.region)
    attempts = [found] if request.visit and found else [[face] for face in found]
    judged = request.rules.liveness != "off"
    return Seen(found, [judge_liveness(frames) if judged else None for frames in attempts])


def _compare_without_learning(
    tx: Transaction, view: GalleryView, request: Request, decided: list[Answer]
) -> None:
    """Note, for `benefit`, what the enrolled faces alone would have answered."""
    # In a large gallery nearly every comparison would have to load its person, so it is sampled.
    if len(view.names) > LARGE_GALLERY and tx.header.last_sighting % _COMPARED_ONE_IN:
        return
    rate = view.rate(request.source, request.rate) / (1 if request.name else len(view.names) or 1)
    for _, match, sighting, probe in decided:
        if sighting and probe and match.refusal in (None, "no match", "rejected face"):
            score, threshold = match.score, match.threshold
            if enrolled := view.without_learning(
                tx, sighting["claimed_id"] or sighting["nearest_id"]
            ):
                score = enrolled.scores(probe.vector[None], "", probes.legibility([probe])).item()
                threshold = threshold if view.calibration.fixed else enrolled.threshold(rate).value
            sighting["accepted_without_learning"] = score > threshold


def _store_once(
    tx: Transaction,
    view: GalleryView,
    request: Request,
    claimed: int | None,
    decided: list[Answer],
) -> list[Match]:
    if request.key is None:
        return _store(tx, request, decided)
    # With the claim in the key, an answer about one person is never replayed for another.
    key = f"{claimed or ''}:{clean_text(request.key, 'the request id')}"
    if first := events.answers(tx, key):
        named = {answer.match.person for answer in decided}
        lapsed = (match for match in first if match and match.person not in named)
        if all(_still_accepted(tx, view, request, match) for match in lapsed):
            return first
        events.release(tx, key)
    return _store(tx, replace(request, key=key), decided)


def _still_accepted(tx: Transaction, view: GalleryView, request: Request, first: Match) -> bool:
    """Judge the face of the first try again, as a retry may bring another."""
    stored = sightings.as_faces(tx, [first.sighting or 0], "learned").values()
    found = [face.as_face() for face in stored]
    claimed = _claimed(tx, view, request)
    seen = Seen(found, [first.live] * len(found))
    again = decide(view, replace(request, visit=False), claimed, seen)
    return any(answer.match.person == first.person for answer in again)


def _claimed(tx: Transaction, view: GalleryView, request: Request) -> int | None:
    if request.name is None:
        return None
    if (person := view.ids_by_name.get(request.name)) is None:
        person, name = people.require(tx, request.name)
        if view.row(person) == NOBODY and faces.count(tx, person_id=person):
            raise DamageError(f"the stored faces of {name} are damaged: {ADVICE}")
    return person


def _source(source: str | None) -> str:
    return "" if source is None else clean_text(source, "the source")


def _store(tx: Transaction, request: Request, decided: list[Answer]) -> list[Match]:
    rows = [decision.sighting for decision in decided if decision.sighting]
    ids = iter(sightings.add(tx, rows))
    matches = [replace(d.match, sighting=next(ids)) if d.sighting else d.match for d in decided]
    if tx.settings.event_days:
        kind = "identify" if request.name is None else "verify"
        common = {"kind": kind, "seen_at": request.at, "source": request.source}
        subjects = [
            (decision.person, match) for decision, match in zip(decided, matches, strict=True)
        ]
        events.add(tx, subjects, common | {"request": request.key})
        retention.trim_feed(tx, len(subjects))
    retention.trim_buffer(tx, len(rows))
    return matches
