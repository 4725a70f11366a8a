"""`people`, `show`, `edit`, `rename`, `merge` and `forget`."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption, LimitOption, PersonArgument, YesOption
from stillme.cli.output import (
    cell,
    count,
    require_consent,
    show,
    show_json,
    show_outcome,
    show_records,
    show_table,
    tell,
)
from stillme.cli.values import moment
from stillme.errors import InputError

if TYPE_CHECKING:
    from stillme.records import Person

_RECENT = 10  # sightings


def people(
    search: Annotated[str, typer.Argument(metavar="TEXT", help="Part of a name.")] = "",
    limit: LimitOption = None,
    offset: Annotated[int, typer.Option(min=0, metavar="N", help="Skip the first N.")] = 0,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List who is enrolled."""
    with open_gallery(gallery) as opened:
        found = opened.people(search, limit=limit, offset=offset)
    columns = ["name", "enrolled", "templates", "learned", "last_seen"]
    columns += [term for term in ("suspended", "ends_at") if any(getattr(p, term) for p in found)]
    show_records(found, columns, as_json, if_none="Nobody was found.")


def show_person(
    name: PersonArgument, gallery: GalleryOption = None, as_json: JsonOption = False
) -> None:
    """Show a person's details, faces and latest sightings."""
    with open_gallery(gallery) as opened:
        person = opened.person(name)
        reserve = [face for face in opened.enrolled_faces(name) if not face.in_use]
        faces, sightings = opened.templates(name) + reserve, opened.sightings(name, limit=_RECENT)
    if as_json:
        show_json(person, faces=faces, sightings=sightings)
        return
    show(
        f"{person.name}: {count(person.enrolled, 'enrolled face')}, "
        f"{count(person.templates, 'template')} ({person.learned} learned)",
        *(f"  {term}" for term in _terms(person)),
        *(f"  {key}: {value}" for key, value in person.details.items()),
    )
    if faces:
        show("")
        show_table(
            ("template", "origin", "in use", "quality", "at", "source", "reason"),
            [(f.id, f.origin, f.in_use, f.quality, f.at, f.source, f.reason) for f in faces],
        )
    if sightings:
        show("")
        show_table(
            ("sighting", "at", "source", "accepted", "score", "threshold"),
            [(s.id, s.at, s.source, s.accepted, s.score, s.threshold) for s in sightings],
        )


def _terms(person: Person) -> list[str]:
    said = {
        "suspended": person.suspended,
        f"refused from {cell(person.ends_at)}": person.ends_at,
        f"refused, and to be erased at {cell(person.erase_at)}": person.erase_at,
        "never announced": not person.announced,
    }
    return [words for words, holds in said.items() if holds]


def edit(
    name: PersonArgument,
    suspended: Annotated[bool | None, typer.Option(help="Refuse them, but erase nothing.")] = None,
    ends: Annotated[
        str | None, typer.Option(metavar="TIME", help="Refuse them from then on; none clears it.")
    ] = None,
    announced: Annotated[
        bool | None, typer.Option(help="Whether webhooks and MQTT hear of their visits.")
    ] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Suspend a person, give them an end date, or keep their visits unannounced."""
    given = {"suspended": suspended, "announced": announced}
    terms: dict[str, Any] = {term: value for term, value in given.items() if value is not None}
    if ends is not None:
        terms["ends_at"] = None if ends.lower() == "none" else moment(ends)
    if not terms:
        raise InputError("give something to change; --help lists what can be")
    with open_gallery(gallery) as opened:
        person = opened.set_person(name, **terms)
    said = ", ".join(_terms(person)) or "accepted and announced as usual"
    show_outcome(f"{person.name}: {said}.", as_json, person)


def rename(
    name: PersonArgument,
    new_name: Annotated[str, typer.Argument(metavar="NEW_NAME")],
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a person's name."""
    with open_gallery(gallery) as opened:
        old = opened.person(name).name
        opened.rename(name, new_name)
        new = opened.person(new_name).name
    show_outcome(f"Renamed {old} to {new}.", as_json, person=new, was=old)


def merge(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that goes.")],
    into: Annotated[str, typer.Argument(metavar="INTO", help="The name that stays.")],
    yes: YesOption = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Join two names that are one person."""
    with open_gallery(gallery) as opened:
        gone, kept = opened.person(name).name, opened.person(into).name
        if opened.seem_different(name, into):
            tell(
                f"{gone} and {kept} do not look like one person; each would be accepted as {kept}."
            )
            require_consent("merge them", yes or not sys.stdin.isatty())
        opened.merge(name, into)
    show_outcome(f"Merged {gone} into {kept}.", as_json, person=kept, merged=gone)


def forget(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="Enrolled people.")],
    yes: YesOption = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase people permanently.

    Their faces, sightings, events and history go too, and `undo` cannot bring them back.
    """
    with open_gallery(gallery) as opened:
        names = list(dict.fromkeys(opened.person(name).name for name in names))
        found, who = opened.preview_forget(*names), ", ".join(names)
        for member in found.doubles:
            tell(f"{member} seems to be the same person, and keeps their faces and sightings.")
        for member in found.losing_faces:
            tell(f"{member} holds a face that seems to show {who}, and loses it.")
        if len(names) == 1 and not yes:
            for member in (found.doubles + found.losing_faces)[:1]:
                merging = shlex.join(["stillme", "merge", who, member])
                tell(f"If they are one person, this keeps everything: {merging}")
        counts = f"{count(found.faces, 'face')} and {count(found.sightings, 'sighting')}"
        require_consent(f"erase {who}, with {counts},", yes)
        opened.forget(*names)
        for backup in opened.reembed_backups():
            tell(f"The backup that `reembed` kept may still hold them: delete {backup}")
    for name in names:
        show_outcome(f"Forgot {name}.", as_json, forgotten=name)
