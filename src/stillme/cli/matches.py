"""How `verify`, `identify` and `watch` print a match."""

from typing import TYPE_CHECKING, Any

from stillme.cli.output import show_json

if TYPE_CHECKING:
    from stillme.records import Match


def name_or_refusal(match: Match) -> str:
    unknown = match.refusal in ("no match", "nobody enrolled")
    return match.person or f"({'unknown' if unknown else match.refusal})"


def show_match_json(match: Match, **origin: Any) -> None:
    candidates = [candidate._asdict() for candidate in match.candidates]
    show_json(origin, {"accepted": bool(match)}, match, candidates=candidates)
