"""The whole of a gallery, for work that is given the faces of only some of its people."""

from typing import NamedTuple

from stillme.matching.tails import SAMPLED_PEOPLE
from stillme.matching.vectors import evenly
from stillme.records import Integers


class Population(NamedTuple):
    size: int
    sampled: Integers  # those among the people given who are an even sample of everybody

    @classmethod
    def of(cls, people: int) -> Population:
        """Where everybody is given."""
        return cls(people, evenly(people, SAMPLED_PEOPLE))
