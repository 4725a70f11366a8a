"""The text that users give: names, sources and details."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from stillme.errors import InputError, LimitError

MAX_NAME = 200  # characters, for a source too
MAX_DETAILS = 16_384  # characters, as JSON
_APOSTROPHES, _HYPHENS = "'`\u2018\u2019\u02bb\u02bc\xb4", "-\u2010\u2011\u2012\u2013\u2014"
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
_FOLDED = str.maketrans(dict.fromkeys(_APOSTROPHES + _HYPHENS, "") | _PLAIN_LETTERS)


def clean_text(text: str, what: str) -> str:
    """Composed, with white space trimmed and single."""
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {type(text).__name__}")
    cleaned = unicodedata.normalize("NFC", " ".join(text[: MAX_NAME * 8].split()))
    if len(cleaned) > MAX_NAME or len(text) > MAX_NAME * 8:
        raise LimitError(f"{what} has {len(text):,} characters; the limit is {MAX_NAME}")
    if not cleaned.isprintable() and {"Cc", "Cs"} & set(map(unicodedata.category, cleaned)):
        raise InputError(f"{what} holds a control character or broken Unicode: {cleaned!a}")
    return cleaned


def clean_name(name: str) -> str:
    if not name_key(cleaned := clean_text(name, "the name")):
        raise InputError("the name is empty")
    return cleaned


def clean_label(name: str) -> str:
    """The name of something that has a URL, which is easily given in its place."""
    if isinstance(name, str) and "://" in name:
        raise InputError("give a name before the URL; a name may not be a URL")
    return clean_name(name)


def name_key(name: str) -> str:
    """Equal for two spellings of a name that differ only in case or in invisible marks."""
    if name.isascii():
        return name.lower()
    letters = unicodedata.normalize("NFD", name).casefold()
    visible = "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
    return unicodedata.normalize("NFC", visible).strip()


def search_key(name: str) -> str:
    """As names are searched and sorted: also without accents, apostrophes and hyphens.

    >>> search_key("Anne-Zoë O’Brien")
    'annezoe obrien'
    """
    letters = unicodedata.normalize("NFKD", name_key(name).translate(_FOLDED)).translate(_FOLDED)
    return "".join(letter for letter in letters.casefold() if not unicodedata.combining(letter))


def search_words(search: str) -> list[str]:
    return [search_key(word) for word in re.split(f"[{_HYPHENS}, ]", search)]


def dump_details(details: Mapping[str, Any]) -> str:
    try:
        dumped = json.dumps(dict(details), allow_nan=False, ensure_ascii=False)
        dumped.encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"details must be a mapping that JSON can hold: {error}") from None
    if len(dumped) > MAX_DETAILS:
        raise LimitError(f"details take {len(dumped):,} characters; the limit is {MAX_DETAILS:,}")
    return dumped


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula, even if it splits at semicolons."""
    return ";".join(map(_defused, text.split(";")))


def _defused(text: str) -> str:
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text
