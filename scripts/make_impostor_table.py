"""Measure a model's impostor table on a folder of person folders. The built-in ones use LFW.

A published set has photos filed under the wrong name, and the same photo under two. Their
pairs are not impostors, yet they would make up the whole tail. SFace finds them first: a
photo that is unlike the rest of its folder is left out, and so is every pair from two folders
whose faces are as alike as one person's.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from stillme.evaluation.faces import Loader
from stillme.matching.vectors import unit
from stillme.records import Face
from stillme.vision import FaceReader, find_model
from stillme.vision.crops import Cutout
from stillme.vision.datasets import read_dataset
from stillme.vision.weights import DATA

MISFILED = 0.3  # cosine to the mean of the folder's other photos
SAME_PERSON = 0.7  # cosine between two folders' photos
LEAST_PAIRS = 30  # beyond a quantile, for it to be listed
# The tightness of a crop is unknown, so that table is the strictest over these boxes.
TIGHTNESS = (0.85, 1.0, 1.3)
RATES = [0.5, 0.4, 0.3, 0.2, 0.15] + [
    float(f"{step}e-{power}") for power in range(2, 9) for step in (10, 7, 5, 3, 2, 1.5)
]


def vectors_of(faces):
    return unit(np.stack([face.vector for face in faces]))


def cropped_faces(reader, faces, share):
    cutouts = (Cutout.decode(face.crop) for face in faces)
    return [reader.read(each.picture.crop(each.face_region(share)))[0] for each in cutouts]


def impostor_pairs(vectors, people):
    """A mask over the pairs of photos, each pair once."""
    cosines, same = vectors @ vectors.T, people[:, None] == people
    others = unit((same @ vectors - vectors) + 1e-9)
    kept = (same.sum(axis=1) < 3) | ((others * vectors).sum(axis=1) > MISFILED)
    pairs = ~same & kept & kept[:, None]
    twins = {(people[a], people[b]) for a, b in np.argwhere(pairs & (cosines > SAME_PERSON))}
    for first, second in twins:
        pairs[np.ix_(people == first, people == second)] = False
    print(f"{(~kept).sum()} misfiled photos and {len(twins) // 2} pairs of folders left out")
    return np.triu(pairs)


def table(vectors, pairs):
    scores = (vectors @ vectors.T)[pairs]
    rates = [rate for rate in RATES if rate * len(scores) >= LEAST_PAIRS]
    quantiles = np.quantile(scores, 1 - np.array(rates), method="higher").astype(float)
    return {
        "pairs": len(scores),
        "mean": round(float(scores.mean()), 5),
        "deviation": round(float(scores.std()), 5),
        "rates": rates,
        "scores": (np.ceil(quantiles * 1e4) / 1e4).tolist(),
    }


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", nargs="+", help="names or TOML files")
    parser.add_argument("--out", type=Path, default=DATA / "tables", help="gets MODEL.json")
    parser.add_argument("--cache", type=Path, help="keeps the faces, as for `stillme evaluate`")
    parser.add_argument("--no-cropped", action="store_true", help="skip the table for tight crops")
    arguments = parser.parse_args(argv)
    loader = Loader(arguments.photos, read_dataset(arguments.photos), cache=arguments.cache)
    found = loader.faces(find_model("sface"))
    rows = [row for row, face in enumerate(found) if isinstance(face, Face)]
    faces = [found[row] for row in rows]
    people = np.unique([loader.dataset.names[row] for row in rows], return_inverse=True)[1]
    pairs = impostor_pairs(vectors_of(faces), people)
    for name in arguments.models:
        spec, lines = find_model(name), []
        for cropped in (False,) if arguments.no_cropped else (False, True):
            if cropped:
                reader = FaceReader(spec, cropped=True, threads=1)
                readings = (cropped_faces(reader, faces, share) for share in TIGHTNESS)
            else:
                own = found if name == "sface" else loader.faces(spec)
                readings = [[own[row] for row in rows]]
            tables = [table(vectors_of(read), pairs) for read in readings]
            strictest = max(tables, key=lambda each: sum(each["scores"]))
            lines.append(f' "{spec.signature(cropped)}": {json.dumps(strictest)}')
            print(name, "cropped" if cropped else "detected", pairs.sum(), "pairs", flush=True)
        (arguments.out / f"{Path(name).stem}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
