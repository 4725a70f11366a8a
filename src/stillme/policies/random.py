"""Random replacement, after Freni, Marcialis and Roli (2008)."""

import random

from stillme.policies.replacement import Replacement, Slot


class Random(Replacement):
    method = "random"
    why_dropped = "replaced at random"

    def victim(self, slots: list[Slot], sighting: int) -> Slot:
        # Seeded by the sighting, so that the same input gives the same answer.
        return random.Random(sighting).choice(slots)
