"""The tuning constants of calibration.

A width is the unit of impostor scores, about one standard deviation. Figures are SFace's, on
LFW through a cheap camera unless a set is named. A constant with no figure was not tuned.
"""

# Sightings measured at once, and of one person at one source.
MOST_SIGHTINGS, MOST_EACH = 1500, 60
# Visits that one person counts as, however often they come.
VISITS_EACH = 6
# New sightings that make a calibration due: this many, and a tenth of the buffer.
FEWEST_NEW = 8
# Visits that weigh as much as the model's statistics.
PRIOR_VISITS = 25
# The share of strangers who pass for a member, and so for one identity with them.
POSSIBLY_MEMBER = 0.05
# The largest share of the scatter that one identity can be.
LARGEST_SHARE = 0.025
# Weights in the scatter that is whitened: within one identity, and the mean face. With 1.2 for
# the first, a site of 80 misses 7% more. SFace gains nothing from that between them.
WITHIN, MEAN_FACE = 0.5, 10.0
# The most by which the tail of impostor scores can be wider than their bulk.
HEAVIEST_TAIL = 1.25
# The chance that equally good scorers would differ this much, below which learning is reverted.
HARM_BY_CHANCE = 0.05
# Widths that a raised threshold keeps below the low genuine scores. At 0.7, homes miss a fifth
# more visits of four frames.
HEADROOM_GAP = 1.4
