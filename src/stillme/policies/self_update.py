"""Traditional self-update: Algorithm 1 of Orrù, Marcialis and Roli (2020)."""

from stillme.policies.two_stage import TwoStage


class SelfUpdate(TwoStage):
    """Keeps every sighting that passes the update threshold."""

    method = "self-update"
    capped = False
    why_kept = "passed the update threshold"
