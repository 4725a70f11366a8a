"""Do we find the faces that OpenCV finds, and make the same vectors of them?

python -m benchmarks.agreement LFW_FOLDER
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_curve

from benchmarks.peers import OpenCvRecipe
from stillme.matching.vectors import unit
from stillme.vision import FaceReader, fetch_model, find_model
from stillme.vision.crops import Cutout
from stillme.vision.detector import Detection
from stillme.vision.photos import Photo

LEAST_SIDE = 40


def as_detection(row):
    corners = [row[:2], row[:2] + row[2:4]]
    return Detection(np.vstack([*corners, row[4:14].reshape(5, 2)]), float(row[14]))


def overlap(box, row):
    first, second = np.array(box), np.r_[row[:2], row[:2] + row[2:4]]
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    shared = sides.clip(0).prod()
    return shared / (box.area + row[2] * row[3] - shared)


def equal_error_rate(vectors, people):
    vectors, people = unit(np.array(vectors)), np.array(people)
    pairs = np.triu_indices(len(people), 1)
    same = (people[:, None] == people)[pairs]
    false_match, true_match, _ = roc_curve(same, (vectors @ vectors.T)[pairs])
    closest = np.argmin(abs(false_match - (1 - true_match)))
    return 100 * (false_match[closest] + 1 - true_match[closest]) / 2


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of person folders")
    parser.add_argument("--every", type=int, default=1, help="use every Nth photo")
    arguments = parser.parse_args(argv)
    paths = sorted(arguments.photos.glob("*/*.jpg"))[:: arguments.every]
    spec = find_model("sface")
    reader, peer = FaceReader(spec, threads=1), OpenCvRecipe(*fetch_model(spec), threads=1)
    found, cosines, people, ours, theirs = [], [], [], [], []
    for path in paths:
        bgr = cv2.imread(str(path))
        rows, faces = peer.detect(bgr), reader.read(path)
        found += [
            any(overlap(face.box, row) > 0.5 for face in faces)
            for row in rows
            if max(row[2:4]) >= LEAST_SIDE
        ]
        if not len(rows) or not faces:
            continue
        # The labelled face is the one nearest the centre.
        centre = np.array(bgr.shape[1::-1]) / 2
        row = min(rows, key=lambda row: np.hypot(*(row[8:10] - centre)))
        face = min(faces, key=lambda face: np.hypot(*(face.landmarks[2] - centre)))
        if overlap(face.box, row) < 0.5:  # one side missed it, which is no error of its vectors
            continue
        people.append(path.parent.name)
        ours.append(face.vector)
        theirs.append(peer.embed(bgr, row))
        cutout = Cutout.around(Photo(path), as_detection(row), spec.recipe.size)
        cosines.append(float(unit(reader.pipeline.embed([cutout])[0]) @ unit(theirs[-1])))
    print(f"| On {len(paths):,} photos | Measured | Target |\n|---|---|---|")
    print(
        f"| OpenCV's faces of {LEAST_SIDE} px or more that we find "
        f"| {sum(found):,} of {len(found):,} ({np.mean(found):.2%}) | 99.5% |"
    )
    print(
        f"| Cosine between vectors from the same landmarks "
        f"| mean {np.mean(cosines):.4f}, least {min(cosines):.4f} | 0.995 |"
    )
    print(
        f"| EER over all pairs of {len(people):,} faces | {equal_error_rate(ours, people):.3f}% "
        f"| OpenCV's {equal_error_rate(theirs, people):.3f}% + 0.05 |"
    )


if __name__ == "__main__":
    main()
