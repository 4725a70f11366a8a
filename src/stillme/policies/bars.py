"""Which faces a rejection or an undo keeps from being learned, under any policy."""

from stillme.matching.likeness import Likeness, nearest_cosine
from stillme.records import Floats, Mask


def barred(
    faces: Floats,
    vouched: Floats,
    rejected: Floats,
    undone: Floats,
    likeness: Likeness,
    margin: float = 0.0,
) -> Mask:
    """For one person: copies of an undone face, and faces more like a rejected one than theirs."""
    to_rejected = nearest_cosine(faces, rejected)
    other_person = (to_rejected > likeness.loose) & (
        to_rejected > nearest_cosine(faces, vouched) + margin
    )
    copies = (to_rejected > likeness.same_photo) | (
        nearest_cosine(faces, undone) > likeness.same_photo
    )
    return other_person | copies
