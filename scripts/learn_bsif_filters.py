"""Learn the BSIF filters that ship in the package, as Kannala and Rahtu (2012) describe.

The images are scikit-learn's two samples, china.jpg by danielbuechele and flower.jpg by
vultilion, both CC BY 2.0, each at full and at half size. Other filters make other vectors, so
galleries made with the old ones would have to be embedded again.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images
from sklearn.decomposition import FastICA
from sklearn.feature_extraction.image import extract_patches_2d

SIDE, FILTERS, PATCHES, SEED = 9, 10, 50_000, 2012


def learn(pictures: list[np.ndarray]) -> np.ndarray:
    """Side × side × filters, the layout of the authors' files."""
    share = PATCHES // len(pictures)
    patches = np.concatenate(
        [
            extract_patches_2d(
                grey / grey.std(), (SIDE, SIDE), max_patches=share, random_state=SEED
            )
            for grey in pictures
        ]
    ).reshape(-1, SIDE * SIDE)
    patches -= patches.mean(axis=1, keepdims=True)
    # FastICA whitens by PCA to this many dimensions first; its components include that step.
    ica = FastICA(FILTERS, whiten="unit-variance", max_iter=2000, tol=1e-7, random_state=SEED)
    filters = ica.fit(patches).components_
    return filters.reshape(FILTERS, SIDE, SIDE).transpose(1, 2, 0).astype(np.float32)


def sample_pictures() -> list[np.ndarray]:
    greys = [Image.fromarray(image).convert("L") for image in load_sample_images().images]
    return [np.asarray(grey.reduce(step), np.float64) for grey in greys for step in (1, 2)]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="src/stillme/vision/data/bsif_filters.npy")
    np.save(parser.parse_args(argv).out, learn(sample_pictures()))


if __name__ == "__main__":
    main()
