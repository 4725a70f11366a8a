"""`backup`, `export`, `purge` and `encrypt`."""

import getpass
import os
import sys
from typing import Annotated

import typer

from stillme.cli.opening import open_gallery
from stillme.cli.options import GalleryOption, JsonOption, YesOption
from stillme.cli.output import count, require_consent, show_outcome, tell
from stillme.errors import EncryptionKeyError, InputError, StorageError, UnknownOutcomeError

_NewFile = Annotated[str, typer.Argument(metavar="FILE", help="The file to write.")]


def backup(path: _NewFile, gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """Copy the gallery, even while it is in use.

    `restore` goes back to it. It also opens as a gallery itself, with the same key.
    """
    with open_gallery(gallery) as opened:
        opened.backup(path)
    show_outcome(f"Backed up to {path}.", as_json, file=path)


def export(
    path: _NewFile,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only their data.")] = None,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the gallery, or one person, to a file for `import`.

    The file holds faces, and is not encrypted.
    """
    with open_gallery(gallery) as opened:
        opened.export(path, person)
        people = opened.count_people() if person is None else 1
    sentence = f"Exported {count(people, 'person', 'people')} to {path}, which is not encrypted."
    show_outcome(sentence, as_json, file=path, people=people)


def purge(
    yes: YesOption = False, gallery: GalleryOption = None, as_json: JsonOption = False
) -> None:
    """Erase every sighting, and the history with them."""
    with open_gallery(gallery) as opened:
        require_consent("erase every sighting and the history of updates", yes)
        erased = opened.purge()
    show_outcome(f"Erased {count(erased, 'sighting')}.", as_json, sightings=erased)


def encrypt(
    remove: Annotated[bool, typer.Option("--remove", help="Decrypt the gallery.")] = False,
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Encrypt the gallery, or change its key.

    A plain gallery is encrypted with STILLME_KEY. An encrypted one is opened with it, and moved
    to STILLME_NEW_KEY. At a terminal, a new key that is not set is asked for.
    """
    try:
        opened, plain = open_gallery(gallery, key=""), True
    except EncryptionKeyError:
        opened, plain = open_gallery(gallery), False
    with opened:
        try:
            if not (remove and plain):
                opened.change_key("" if remove else _new_key(plain))
        except UnknownOutcomeError as error:
            raise StorageError(f"{error}: keep both keys, and see which one opens it") from None
        except StorageError as error:
            raise StorageError(f"{error}; the key was not changed") from None
    if remove:
        show_outcome("The gallery is not encrypted. Unset STILLME_KEY.", as_json, encrypted=False)
        return
    show_outcome("Encrypted." if plain else "Changed the key.", as_json, encrypted=True)
    tell(
        "STILLME_KEY must hold this key from now on: restart what has the gallery open.",
        "Without the key its faces cannot be recovered. Earlier backups stay as they were.",
    )


def _new_key(plain: bool) -> str:
    """Never an argument, which other users and the shell's history would see."""
    current, new = (os.environ.get(name, "") for name in ("STILLME_KEY", "STILLME_NEW_KEY"))
    if plain and current and new and current != new:
        raise InputError("STILLME_KEY and STILLME_NEW_KEY differ: unset the one that is not meant")
    if key := new or (current if plain else ""):
        return key
    if not sys.stdin.isatty():
        raise InputError(
            "set STILLME_KEY to the key to encrypt with"
            if plain
            else "the gallery is encrypted already; to change its key, set STILLME_NEW_KEY"
        )
    key = getpass.getpass("New key: ")
    if not key or key != getpass.getpass("Again: "):
        raise InputError("the keys are empty or differ, so nothing was changed")
    return key
