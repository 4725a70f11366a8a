"""Replacement of the least frequently used, after Freni, Marcialis and Roli (2008)."""

from stillme.policies.replacement import Replacement, Slot


class Lfu(Replacement):
    method = "lfu"
    why_dropped = "replaced as the person's least used template"

    def victim(self, slots: list[Slot], sighting: int) -> Slot:
        return min(slots, key=lambda slot: slot.uses)
