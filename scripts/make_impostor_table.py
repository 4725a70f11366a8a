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
from PIL import Image

from stillme.matching.vectors import unit
from stillme.vision import PHOTO_SUFFIXES, FaceReader, find_model
from stillme.vision.crops import Cutout
from stillme.vision.weights import DATA

MISFILED = 0.3  # cosine to the mean of the folder's other photos
SAME_PERSON = 0.7  # cosine between two folders' photos
LEAST_PAIRS = 30  # beyond a quantile, for it to be listed
# Nobody says how tightly a photo was cropped, so that table is the strictest over these boxes.
TIGHTNESS = (0.85, 1.0, 1.3)
RATES = [0.5, 0.4, 0.3, 0.2, 0.15] + [
    float(f"{step}e-{power}") for power in range(2, 9) for step in (10, 7, 5, 3, 2, 1.5)
]


def central_faces(reader, paths):
    """The face nearest each photo's centre, which is the one that LFW labels; or None."""
    faces = []
    for path, found in zip(paths, reader.read_many(paths), strict=True):
        if not found or isinstance(found, Exception):
            faces.append(None)
            continue
        with Image.open(path) as image:
            centre = np.array(image.size) / 2
        faces.append(min(found, key=lambda face: np.hypot(*(face.landmarks[2] - centre))))
    return faces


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
    arguments = parser.parse_args(argv)
    paths = sorted(p for p in arguments.photos.glob("*/*") if p.suffix.lower() in PHOTO_SUFFIXES)
    faces = central_faces(FaceReader(find_model("sface"), threads=1), paths)
    paths = [path for path, face in zip(paths, faces, strict=True) if face]
    faces = [face for face in faces if face]
    people = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    pairs = impostor_pairs(unit(np.stack([face.vector for face in faces])), people)
    for name in arguments.models:
        spec, rows = find_model(name), []
        for cropped in (False, True):
            reader = FaceReader(spec, cropped=cropped, threads=1)
            if cropped:
                readings = (cropped_faces(reader, faces, share) for share in TIGHTNESS)
            else:
                readings = [faces if name == "sface" else central_faces(reader, paths)]
            tables = [table(unit(np.stack([f.vector for f in read])), pairs) for read in readings]
            row = max(tables, key=lambda each: sum(each["scores"]))
            rows.append(f' "{spec.signature(cropped)}": {json.dumps(row)}')
            print(name, "cropped" if cropped else "detected", row["pairs"], "pairs", flush=True)
        (arguments.out / f"{Path(name).stem}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
