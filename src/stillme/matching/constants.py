"""The tuning constants of matching.

A width is the unit of impostor scores, about one standard deviation. Figures are SFace's, on
LFW through a cheap camera unless a set is named. A constant with no figure was not tuned.
"""

# People beyond whom a decision or an update looks closely only at those who resemble the face.
LARGE_GALLERY = 2000
# Widths added at n normal deviations, times n³. Fits SFace's tail on LFW down to a rate of 1e-5.
TAIL_WEIGHT = 0.004
# People whose mutual scores weigh as much as the model's table. With no table, so many are needed.
PRIOR_PEOPLE = 8
# The least share of the model's threshold that a site's evidence may lower it to.
LOWEST_THRESHOLD = 0.95
# Pairs of people whose scores weigh as much as the model's, for the centre of impostor scores.
# A pair's own score varies by 0.1, and the centre by 0.03 between sets.
PRIOR_PAIRS = 12
# Good photos of strangers can be alike in ways that the model misses (ORL's pass 0.6% of the
# time), and genuine scores are high. Until members have been seen, such scores lose this share.
CLEAR_FACE_CAUTION = 0.23
# People beyond whom that share falls in inverse proportion. At 4, seven of ORL's people accept
# 0.15% of false claims.
FULL_CAUTION_PEOPLE = 5
# The quality over which a photo turns from poor to good.
CLEAR_QUALITY = (0.7, 0.9)
# A vector's length, as a share of a good photo's, under which its scores fall fast. A cheap camera
# gives 0.85 ± 0.1, and inverted or smeared crops 0.55. Under a quarter, the caller normalised it.
READABLE_LENGTH = 0.69
# Directions removed by the site's whitening, in sum, at which hard pictures are scaled down half
# as much. Homes remove 0 to 3, and offices 7.
WHITENING_TAKES_OVER = 4
# The weight of a site's own statistics, when it has some twenty members.
FULL_TRUST = 0.65
# The largest share by which headroom, or thin evidence, raises a threshold.
MOST_RAISE = 0.25
# Visits of members, for each and in all, up to which `identify` is raised fully. Without this,
# 0.7% of FG-NET's strangers are named: relatives, whom so few visits do not reveal.
THIN_EVIDENCE = 3, 180
# Widths above which a score may be a match; 2% of impostor scores are higher.
PLAUSIBLE = 2.0
# The share of strangers whose best score counts as a clear match.
CLEAR_RATE = 0.01
# Widths above which two sightings surely show one face. At 5, more of FG-NET's
# look-alikes are learned.
SAME_IDENTITY = 4.5
# Widths above which sightings are judged together, as one visitor's.
SAME_VISITOR = 3.5
# The share of another person's high score that counts against a match.
RIVALRY = 0.6
# Learned faces in the core. With three, small sites miss 4% more and a takeover is no rarer.
CORE_FACES = 5
# The cosine to the enrolled faces from which a learned face counts fully in the core.
CORE_COSINE = 0.5
# Widths by which a match to the core may fall short of the usual threshold, if templates make up
# for it. From 0.5 to 0.7, one to four takeovers in a hundred work.
CORE_ALLOWANCE = 0.6
# Widths by which templates may outscore the core before that counts against a match.
# It also detects look-alikes: at 3, twice as many wrong faces are learned on FG-NET.
CORE_GAP = 1.7
# Widths taken from a score against the core or a confirmed face, as each adds false accepts.
HANDICAP = 0.8
# Cosines, on a scale from 0 for impostors to 1: copies of one frame, and frames of one visit.
SAME_FRAME, SAME_VISIT = 0.94, 0.35
# Seconds between two snapshots of one visit.
VISIT_GAP = 30
# Averaging raises impostor scores too; uncorrected, each of these doubles false accepts. A visit's
# score keeps the length of its frames' mean, but at least this share, and a person's keeps this
# power of the length of their templates' mean.
VISIT_CAUTION, MEAN_CAUTION = 0.95, 0.25
