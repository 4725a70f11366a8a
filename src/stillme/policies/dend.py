"""Selection by DEND: the counter-example of Orrù, Marcialis and Roli (2020)."""

from stillme.policies.mdist import Mdist


class Dend(Mdist):
    """Each person keeps the candidates with the greatest sum of squared pairwise distances."""

    method = "dend"
    why_kept = "one of the person's most varied set of faces"
    why_dropped = "the person's other faces make a more varied set"
    cost_of_distance = -1
