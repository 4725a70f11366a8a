"""The tuning constants of the default policy.

A width is the unit of impostor scores, about one standard deviation. Figures are SFace's, on
LFW through a cheap camera unless a set is named. A constant with no figure was not tuned.
"""

# The share of attributed sightings that may be strangers' by chance. At 0.045, 2.1% of the
# faces learned at a home on a busy street are wrong; at 0.03, 1.2%.
FALSE_DISCOVERY_RATE = 0.035
# The share of impostor scores that pass for a match, at most. A looser one gains nothing.
LOOSEST_RATE = 0.002
# The share of visits that match clearly where a model tells the site's people apart. BSIF matches
# few of FG-NET's, and mostly the wrong person.
RECOGNISED_SHARE = 0.25
# The power of its mean's length by which a group's bound falls.
GROUP_CREDIT = 0.6
# Widths by which a match must lead everybody else, and the people beyond which that shrinks,
# as a runner-up comes close by chance. Unshrunk, a site of 80 misses 7% more.
MARGIN, MARGIN_PEOPLE = 1.0, 25
# Widths above the bound for attribution, for a face to become a template.
TEMPLATE_MARGIN = 1.1
# The share of a person's many visits that score too low to become templates, where most visitors
# are strangers. With none, 3% of a household's learned faces are those of passers-by.
WEAKEST_SHARE = 0.3
# Widths by which a visitor may fall short of a member who keeps coming too, and still be them.
# Without this check, five times as many of FG-NET's strangers are named.
LOOK_ALIKE_GAP = 1.2
# Seconds for which a member must have stayed away before such a visitor may be them, changed.
ABSENCE = 12 * 3600
# How far templates follow a trend in a person's sightings; 0 weighs them evenly.
TREND = 2.0
# Sightings of one person that are judged at once: so many clear ones, and as many doubtful.
MOST_EACH = 60
# The least gain, in the cosine of the templates' mean to their target, for which they change.
WORTH_A_SWAP = 0.002
# Sightings held for review in one update: for one person, and in all.
MOST_HELD_EACH, MOST_HELD = 2, 20
