"""Replacement of the least recently used, after Freni, Marcialis and Roli (2008)."""

from stillme.policies.replacement import Replacement, Slot


class Lru(Replacement):
    method = "lru"
    why_dropped = "replaced as the template that went unused longest"

    def victim(self, slots: list[Slot], sighting: int) -> Slot:
        return min(slots, key=lambda slot: slot.last_used)
