"""Measure how a model's vectors behave in hard conditions.

    python scripts/make_conditions.py LFW FGNET YALE_B [--model sface]

Each folder has a folder for each person; FG-NET and Yale B also a `faces.csv`, in which
FG-NET's `order` is the age. It uses the people of LFW who have one photo, and every other
person of the other two sets, so the rest can measure the result. Only means and covariances over
hundreds of faces are written.
"""

import argparse
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from stillme.evaluation.camera import DAY, NIGHT, film
from stillme.matching.tails import Spread
from stillme.matching.vectors import unit
from stillme.records import Conditions
from stillme.vision import FaceReader, find_model
from stillme.vision.datasets import read_dataset
from stillme.vision.weights import DATA

PEOPLE, FEWER_PEOPLE = 900, 250  # of LFW: for ordinary conditions, and for each hard one
ORDINARY = ("clean", "day", "night")
SMEARS = {"down": (1, 0), "across": (0, 1), "falling": (1, 1), "rising": (-1, 1)}
# Their mean faces are not removed. Each direction costs ordinary faces 1 to 3% more misses.
KEPT = ("sunglasses", "mask", "smeared falling", "smeared rising", "out of focus")
RANK = 24  # of a condition's covariance
# Log-likelihoods are halved, since a Gaussian is too sure, and ordinary conditions start ahead.
TEMPERATURE, HEAD_START = 2, 2
# A hard face is not always recognised, so its scores fall by this power of what was measured.
OVERCORRECTION = 2


def smeared(photo, step):
    shifted = [np.roll(np.asarray(photo), np.multiply(by, step), (0, 1)) for by in range(-8, 9)]
    return Image.fromarray(np.mean(shifted, 0).astype(np.uint8))


def with_sunglasses(photo, random):
    """LFW's eyes are always in about the same place."""
    pen, shade = ImageDraw.Draw(photo := photo.copy()), (int(random.integers(40)),) * 3
    across, down = random.uniform(16, 21), random.uniform(10, 15)
    for eye in (68, 112):
        pen.ellipse((eye - across, 90 - down, eye + across, 90 + down), shade)
    pen.line((45, 85, 135, 85), shade, 3)
    return photo


def with_mask(photo, random):
    pen, top = ImageDraw.Draw(photo := photo.copy()), random.uniform(102, 114)
    outline = (48, top + 6, 90, top, 132, top + 6, 124, 150, 90, 170, 56, 150)
    pen.polygon(outline, ["white", "lightblue", "black", "grey"][random.integers(4)])
    return photo


def vectors_of(pipeline, photos, turn=None):
    """A row for each photo, NaN where no face is found. `turn` spins the face in its frame."""
    rows = []
    for photo in photos:
        found = pipeline.locate(photo, 1, other_turns=False)
        if found and turn:
            centre = tuple(found[0].face.landmarks.mean(0).tolist())
            found = [replace(found[0], picture=found[0].picture.rotate(turn, center=centre))]
        rows.append(pipeline.embed(found)[0] if found else None)
    missing = np.full_like(next(row for row in rows if row is not None), np.nan)
    return np.stack([missing if row is None else row for row in rows])


class Faces(NamedTuple):
    vectors: np.ndarray
    person: np.ndarray

    def take(self, rows):
        return Faces(self.vectors[rows], self.person[rows])


def one_each(vectors):
    return Faces(vectors, np.arange(len(vectors)))


def every_other_person(pipeline, folder):
    listed = read_dataset(folder / "faces.csv")
    person = np.unique(listed.names, return_inverse=True)[1]
    rows = np.flatnonzero(person % 2 == 0)
    vectors = vectors_of(pipeline, [listed.photos[row] for row in rows])
    return Faces(vectors, person[rows]), listed.order[rows]


def read(pipeline, lfw, fgnet, yale_b):
    """The faces of each condition."""
    random = np.random.default_rng(0)
    folders = (list(folder.glob("*.jpg")) for folder in sorted(lfw.iterdir()))
    photos = [Image.open(own[0]).convert("RGB") for own in folders if len(own) == 1][:PEOPLE]
    middles = [photo.crop((35, 25, 215, 225)) for photo in photos]
    some = middles[:FEWER_PEOPLE]

    def filmed(camera):
        return (Image.open(BytesIO(film(photo, camera, 0.5, random)[0])) for photo in photos)

    sideways = [vectors_of(pipeline, some[i::2], turn) for i, turn in enumerate((90, 270))]
    made = {
        "clean": vectors_of(pipeline, middles),
        "day": vectors_of(pipeline, filmed(DAY)),
        "night": vectors_of(pipeline, filmed(NIGHT)),
        "inverted": vectors_of(pipeline, some, 180),
        "sideways": np.vstack(sideways),
        **{
            f"smeared {way}": vectors_of(pipeline, (smeared(photo, step) for photo in some))
            for way, step in SMEARS.items()
        },
        "out of focus": vectors_of(pipeline, (p.filter(ImageFilter.GaussianBlur(4)) for p in some)),
        "sunglasses": vectors_of(pipeline, (with_sunglasses(photo, random) for photo in some)),
        "mask": vectors_of(pipeline, (with_mask(photo, random) for photo in some)),
    }
    children, age = every_other_person(pipeline, fgnet)
    lit, _ = every_other_person(pipeline, yale_b)
    conditions = {name: one_each(vectors) for name, vectors in made.items()} | {
        "infants": children.take(age <= 4),
        "children": children.take((age > 4) & (age <= 13)),
        "one lamp": lit,
    }
    return {name: faces.take(~np.isnan(faces.vectors[:, 0])) for name, faces in conditions.items()}


def gaussian(faces, clean):
    """The mean and covariance of a condition's faces."""
    mean, covariance = faces.vectors.mean(0), np.cov(faces.vectors.T)
    if len(people := set(faces.person)) == len(faces.person):
        return mean, covariance
    # A few dozen people would be described themselves, and others in the condition not be known.
    # So how people differ is taken from the good photos, and the mean is shrunk towards theirs.
    own = [faces.vectors[faces.person == who] for who in people]
    within = np.cov(np.vstack([vectors - vectors.mean(0) for vectors in own]).T)
    between, usual = np.trace(covariance - within), np.cov(clean.vectors.T)
    shift = mean - clean.vectors.mean(0)
    mean -= shift * min(2 * between / len(people) / (shift @ shift), 1)
    return mean, within + usual * between / np.trace(usual)


def log_likelihood(mean, covariance):
    """For normalised x, as the terms of |axes x|² + weights x + bias."""
    variances, axes = np.linalg.eigh(covariance)
    leading, rest = variances[-RANK:], variances[:-RANK].mean()
    axes = axes.T[-RANK:] * np.sqrt((1 / rest - 1 / leading) / 2)[:, None]
    weights = mean / rest - 2 * (axes @ mean) @ axes
    volume = np.log(leading).sum() + (len(mean) - RANK) * np.log(rest)
    bias = np.square(axes @ mean).sum() - ((1 + mean @ mean) / rest + volume) / 2
    return axes / TEMPERATURE**0.5, weights / TEMPERATURE, bias / TEMPERATURE


def statistics(conditions):
    length = float(np.median(np.linalg.norm(conditions["clean"].vectors, axis=1)).round())
    conditions = {name: Faces(unit(each.vectors), each.person) for name, each in conditions.items()}
    means = np.stack([conditions[name].vectors.mean(0) for name in conditions if name not in KEPT])
    directions = np.linalg.svd(means, full_matrices=False)[2]

    def level(faces):
        """The score that 0.1% of strangers exceed, with the directions removed."""
        corrected = unit(faces.vectors - faces.vectors @ directions.T @ directions)
        return np.quantile((corrected @ corrected.T)[faces.person[:, None] != faces.person], 0.999)

    usual, ordinary = level(conditions["day"]), np.isin(list(conditions), ORDINARY)
    kept = [min(usual / level(faces), 1) ** OVERCORRECTION for faces in conditions.values()]
    terms = [log_likelihood(*gaussian(faces, conditions["clean"])) for faces in conditions.values()]
    axes, weights, bias = map(np.array, zip(*terms, strict=True))
    arrays = directions, axes, weights, bias + HEAD_START * ordinary, np.where(ordinary, 1, kept)
    width = Spread.through(0, float(usual), 1e-3).width
    of_age = np.isin(list(conditions), ("infants", "children"))
    return Conditions(
        *(each.astype(np.float32) for each in arrays), of_age, round(width, 4), length
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lfw", "fgnet", "yale_b"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model", default="sface")
    arguments = parser.parse_args()
    spec = find_model(arguments.model)
    pipeline = FaceReader(spec, threads=1).pipeline
    conditions = read(pipeline, arguments.lfw, arguments.fgnet, arguments.yale_b)
    print({name: len(faces.person) for name, faces in conditions.items()})
    file = DATA / "tables" / f"{Path(arguments.model).stem}.npz"
    np.savez(file, **vars(statistics(conditions)))


if __name__ == "__main__":
    main()
