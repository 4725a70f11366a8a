"""The settings of the face search and the quality check, each with its unit and its evidence.

Figures are from samples of LFW, ORL, FG-NET, Extended Yale B and LFW through a cheap camera.
"""

# The detector's confidences, from 0 to 1.
FAINTEST = 0.04  # proposes a small face in a large photo
FAINT = 0.15  # proposes a face; a face of 13 to 20 px often gets no more
LIKELY = 0.45  # gets a close look; half of all faces on their side reach it
ACCEPTED = 0.75  # makes a face; Yale B's darkest faces lie just above
ACCEPTED_ROLLED = 0.85  # makes a face at a roll that was searched for; 95% of night frames reach it
DOUBTFUL = 0.85  # below it a lone face may be false; hair, ears and fists reach 0.84
BEYOND_DOUBT = 0.9  # needs no confirmation beside other faces; skin-coloured texture reaches it
SECONDED = 0.55  # confirms a face; most false positives get under 0.45, most faces over 0.7
SURE = 0.88  # needs no close look; 99% of upright LFW and ORL faces reach it
SURELY_UPRIGHT = 0.925  # needs no check of its roll; inverted faces reach 0.91, those at 45° 0.93
AS_SURE = 0.02  # a difference that is only noise between two looks at one face

FEW = 3  # faint proposals that are looked at, and two more for each likely one

# Sizes of photos, in pixels.
SMALL_PHOTO = 160_000  # searched at full size
SEARCHED = 1_000_000  # at most, in the first search
FINER = 2  # times, in the search for small faces; at 1.5, half of ORL at 40 px in 4K is missed

# Sizes of faces.
PRECISE = (56, 260)  # pixels as searched, between which the detector places landmarks well
MISSABLE = 30  # pixels as searched; at 13, three LFW faces in ten go unproposed
WIDESCREEN = 1.7  # longer side over shorter, from which a photo is taken for a frame of video
PORTRAIT = 0.25  # of the shorter side; a face this large marks a photo as a portrait
TIGHT = 0.6  # of the longer side; Yale B's crops are tighter

# The landmarks' tilt.
LEVEL = 5  # degrees that do no harm
FAR_ROLL = 35  # degrees that count as a roll; the close look follows some faces round to 90
UNDERSTATED = 2.5  # a slightly tilted face is tilted this many times more than its landmarks

# The roll filters.
SAME_ROLL = 16  # degrees either way; 90% of their estimates are this close
SLIGHT_ROLL = 23  # degrees either way that landmarks tolerate; 3% of upright photos exceed 16
PLAUSIBLE = 0.5  # the probability that settles a roll; upright faces have 0.9, inverted ones 0.02
CONVINCING = 0.8  # the same for a face that is not beyond doubt; 3% of inverted ones pass 0.5
POSSIBLE = 0.04  # the probability from which a roll is tried
ROLL_WEIGHT = 0.005  # confidence for each unit of log probability; upright beats inverted by 0.02

# Each measure of quality grades 0 at the first level, 0.5 (a flaw below it) at the second and 1 at
# the third. `quality.Measures` has the units.
QUALITY_LEVELS = {
    "size": (12.0, 40.0, 96.0),
    "light": (4.0, 48.0, 96.0),
    "sharpness": (0.2, 0.36, 0.7),  # a sharp face has 0.9; a blur of 3% of its height leaves 0.36
    # Portraits have 0.85, and 99.5% of them over 0.5; the worst cheap frames have 0.39. Motion of
    # a seventh of the face's height leaves 0.33.
    "steadiness": (0.33, 0.48, 0.6),
    "frontality": (0.0, 0.45, 0.7),  # 99% of LFW has over 0.55; a profile has under 0.3
}
USUAL_DETAIL = (0.65, 1.12)  # LFW's median, across a face and down it

# Liveness, measured on NUAA's live and printed frames, and on LFW, as they are and made poorer.
SURROUNDINGS = 2.7  # faces across the picture that the model was trained on
LEAST_SURROUNDINGS = 1.25  # faces across; at 1.2, one print in eight is taken for live
TINY = 28  # pixels; a smaller face is not judged
LEAST_COLOUR = 2.0  # grey levels of variation in a second hue; NUAA's dimmest live frames have 3.5
LIVE = -1.4  # log odds above which a face is live; NUAA's live frames are, and 0.1% of its prints
# By a face's size in pixels, the log odds at or below which it is not live; between the two it is
# in doubt. 0.5% of large prints lie above -4.6. A cheap camera's noise and blocks look like a
# print's: they take 13% of LFW under -4.6, and 2 to 3% under -9.5.
NOT_LIVE = ((75, 110), (-9.5, -4.6))
