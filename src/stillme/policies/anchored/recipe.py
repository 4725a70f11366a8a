"""The parts of the default policy, so that an ablation can leave each one out."""

from dataclasses import dataclass

from stillme.matching.anchored import RIVALRY


@dataclass(frozen=True)
class Recipe:
    """Scores are measured in widths of the impostors' scores, so they suit any model and site."""

    lens: bool = True  # adapt to the site, and measure its impostors
    within: bool = True  # dim the ways in which one person's faces differ
    shifts: bool = True  # take away each source's own look
    groups: bool = True  # judge alike sightings together
    probation: bool = True  # judge learned faces again while their sightings are kept
    margin: float = 2.0  # widths by which a match must lead everybody else
    tolerance: float = 1.5  # widths that a face may fall short of its source's usual likeness
    recency: float = 2.0  # how far templates follow a trend; 0 weighs all sightings evenly
    rivalry: float = RIVALRY
    leashed: bool = True
