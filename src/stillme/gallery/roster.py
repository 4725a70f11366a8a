"""Looking people up, and keeping their names in order."""

import json
from collections.abc import Mapping
from typing import Any

from stillme.errors import ConflictError, LimitError, NotFoundError, SettingsError
from stillme.gallery.cache import Cache
from stillme.gallery.database import Database
from stillme.gallery.edits import Edits, each_person
from stillme.gallery.samples import checked_counts, checked_id, seconds_or_none
from stillme.gallery.screening import MAX_ENROLLED
from stillme.matching import screening
from stillme.records import Person, Template
from stillme.records.text import clean_name, clean_text, dump_details, name_key
from stillme.store import Transaction, audit, faces, people
from stillme.store.schema import Standing

_SWITCHES, _DATES = ("announced", "suspended"), ("ends_at", "erase_at")


class Roster:
    _db: Database
    _cache: Cache

    def people(
        self, search: str = "", *, limit: int | None = None, offset: int = 0
    ) -> list[Person]:
        """Those whose name holds each word of `search`, whatever its accents, by name."""
        checked_counts(limit, offset)
        with self._db.read() as tx:
            search = clean_text(search, "the search")
            return people.describe(tx, search=search, limit=limit, offset=offset)

    def count_people(self, search: str = "") -> int:
        with self._db.read() as tx:
            return people.count(tx, clean_text(search, "the search"))

    def person(self, name: str | int) -> Person:
        """By name, or by stable id."""
        with self._db.read() as tx:
            person = people.require(tx, name)[0] if isinstance(name, str) else name
            for found in people.describe(tx, person=checked_id(person, "person")):
                return found
        raise NotFoundError(f"there is no person {name}; they may have been deleted or merged")

    def templates(self, name: str) -> list[Template]:
        """The faces that a person is matched by, oldest first."""
        with self._db.read() as tx:
            person = people.require(tx, name)[0]
            return faces.describe(tx, person_id=person, standing=int(Standing.TEMPLATE))

    def enrolled_faces(
        self, name: str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[Template]:
        """One person's or everybody's, whether in use or in reserve, oldest first."""
        checked_counts(limit, offset)
        with self._db.read() as tx:
            return faces.describe(tx, limit=limit, offset=offset, **_enrolled(tx, name))

    def reserve_faces(self, name: str) -> list[Template]:
        """A person's faces that are not templates: enrolled, confirmed, or kept for their core."""
        with self._db.read() as tx:
            person = people.require(tx, name)[0]
            return faces.describe(tx, person_id=person, standing=int(Standing.RESERVE))

    def count_enrolled_faces(self, name: str | None = None) -> int:
        with self._db.read() as tx:
            return faces.count(tx, **_enrolled(tx, name))

    def template(self, template: int) -> Template:
        """Any face that somebody holds, by id."""
        with self._db.read() as tx:
            for found in faces.describe(tx, id=checked_id(template, "template")):
                return found
        raise NotFoundError(f"there is no template {template}")

    def template_crop(self, template: int) -> bytes | None:
        """A small JPEG, if one was kept."""
        with self._db.read() as tx:
            return faces.crop(tx, checked_id(template, "template"))

    def add_person(self, name: str, details: Mapping[str, Any] | None = None) -> Person:
        """Reserve a name. They match nothing until a face is enrolled."""
        name, dumped = clean_name(name), dump_details(details or {})
        with self._db.write() as tx:
            _require_free(tx, name, None)
            (person,) = people.add(tx, [name])
            people.set_details(tx, person, dumped)
            audit.add(tx, "add person", person, after={"details": json.loads(dumped)})
            return people.describe(tx, person=person)[0]

    def set_details(self, name: str, details: Mapping[str, Any]) -> None:
        with self._db.write() as tx:
            replace_details(tx, people.require(tx, name)[0], dump_details(details))

    def set_person(self, name: str, **terms: Any) -> Person:
        """Change `announced`, `suspended`, `ends_at` or `erase_at`; a date is cleared by None.

        Somebody who is suspended, past their end or waiting to be erased is refused, and nothing
        is learned from their visits. No receiver hears of somebody who is not announced.
        """
        with self._db.write() as tx:
            (person,) = people.describe(tx, person=people.require(tx, name)[0])
            people.touch(tx, [person.id], **_as_columns(terms))
            audit.add_change(tx, "change person", person.id, vars(person), terms)
            return people.describe(tx, person=person.id)[0]

    def rename(self, name: str, new_name: str, *, details: Mapping[str, Any] | None = None) -> None:
        """With `details`, those are replaced in the same change."""
        new_name = clean_name(new_name)
        with self._db.write() as tx:
            person, old_name = people.require(tx, name)
            _require_free(tx, new_name, person)
            audit.add_change(tx, "rename", person, {"name": old_name}, {"name": new_name})
            people.touch(tx, [person], **people.name_columns(new_name))
            if details is not None:
                replace_details(tx, person, dump_details(details))

    def seem_different(self, name: str, other: str) -> bool:
        """Whether two people's faces are no more alike than strangers' are: ask before `merge`."""
        with self._db.read() as tx:
            ids, levels = [people.require(tx, n)[0] for n in (name, other)], self._cache.levels(tx)
            held = [theirs.vectors for _, theirs in each_person(tx, set(ids))]
        return len(held) == 2 and screening.seem_different(held[0], held[1], levels)

    def merge(self, name: str, into: str) -> None:
        """Two names were one person: `into` gets the faces, sightings and history of both.

        If either was suspended, not announced or given an end date, that holds.
        """
        with self._db.write() as tx:
            source, target = (
                people.describe(tx, person=people.require(tx, n)[0])[0] for n in (name, into)
            )
            if source.id == target.id:
                raise ConflictError(f"{source.name} cannot be merged into themselves")
            if source.enrolled + target.enrolled > MAX_ENROLLED:
                raise LimitError(f"together they pass the limit of {MAX_ENROLLED} enrolled faces")
            people.set_details(tx, target.id, dump_details(source.details | target.details))
            people.touch(tx, [target.id], **_as_columns(_stricter_terms(source, target)))
            people.merge(tx, source.id, target.id)
            audit.add_change(tx, "merge", target.id, {"name": source.name}, {"name": target.name})
            Edits(tx, self._cache.setup(tx)).choose_again([target.id], "two people were merged")


def replace_details(tx: Transaction, person: int, details: str) -> None:
    old = people.describe(tx, person=person)[0].details
    people.set_details(tx, person, details)
    audit.add_change(
        tx, "change person", person, {"details": old}, {"details": json.loads(details)}
    )


def _as_columns(terms: dict[str, Any]) -> dict[str, Any]:
    for name, value in terms.items():
        if name not in _SWITCHES + _DATES:
            known = ", ".join(_SWITCHES + _DATES)
            raise SettingsError(f"a person has no {name!r}; choose from {known}")
        if name in _SWITCHES and not isinstance(value, bool):
            raise SettingsError(f"{name} must be true or false, not {value!r}")
    return {k: seconds_or_none(v, k) if k in _DATES else v for k, v in terms.items()}


def _stricter_terms(one: Person, other: Person) -> dict[str, Any]:
    return {
        "announced": one.announced and other.announced,
        "suspended": one.suspended or other.suspended,
        "ends_at": min(filter(None, (one.ends_at, other.ends_at)), default=None),
    }


def _enrolled(tx: Transaction, name: str | None) -> dict[str, Any]:
    whose = {} if name is None else {"person_id": people.require(tx, name)[0]}
    return {"origin": "enrolled", **whose}


def _require_free(tx: Transaction, name: str, owner: int | None) -> None:
    for person, taken in people.find(tx, [name_key(name)]).values():
        if person != owner:
            raise ConflictError(f"{taken} is already enrolled; if they are one person, merge them")
