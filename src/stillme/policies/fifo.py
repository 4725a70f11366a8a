"""First in, first out, after Freni, Marcialis and Roli (2008)."""

from stillme.policies.replacement import Replacement, Slot


class Fifo(Replacement):
    method = "fifo"
    why_dropped = "replaced as the person's oldest template"

    def victim(self, slots: list[Slot], sighting: int) -> Slot:
        return slots[0]
