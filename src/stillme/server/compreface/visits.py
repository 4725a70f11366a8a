"""Which of a client's photos are worth storing.

Double Take polls up to twenty frames of each visit, and posts one portrait over and over as a
health check. All are answered, but a visit is stored once, and a photo once.
"""

from collections.abc import Sequence

from stillme.gallery import Gallery
from stillme.records import Match
from stillme.server.marks import digest

VISIT = 60  # seconds
_DAY = 86_400


def is_new(gallery: Gallery, source: str, photo: bytes, matches: Sequence[Match]) -> bool:
    # By id, as a digest of a name could be matched against a list after its owner is forgotten.
    visitors = {str(gallery.person(m.person).id) if m.person else "a stranger" for m in matches}
    # With the visitors in it, a photo counts again once its face has been enrolled.
    seen = {digest(source, photo, *sorted(visitors)): _DAY * gallery.settings.sighting_days}
    visits = {digest(source, visitor): VISIT for visitor in visitors}
    return gallery.mark_new(visits, unless=seen)
