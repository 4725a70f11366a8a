"""A simulated cheap camera: few pixels, a soft lens, dim light, noise and heavy compression."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter


@dataclass(frozen=True)
class Camera:
    size: tuple[float, float]  # from and to, as a share of the photo's
    blur: tuple[float, float]  # in pixels
    noise: float  # in grey levels
    quality: int  # of its JPEGs


CHEAP = Camera(size=(0.3, 0.45), blur=(0.3, 0.7), noise=3, quality=60)
# BSIF reads fine texture, and accepts nobody through the cheap one.
MILDER = Camera(size=(0.6, 0.8), blur=(0, 0.4), noise=2, quality=80)


def through_cheap_camera(
    photo: Image.Image, random: np.random.Generator, camera: Camera = CHEAP
) -> bytes:
    """A JPEG of the same size as the photo, and a little different each time."""
    share = random.uniform(*camera.size)
    small = photo.resize((round(photo.width * share), round(photo.height * share)))
    soft = small.filter(ImageFilter.GaussianBlur(random.uniform(*camera.blur)))
    levels = np.asarray(soft, np.float32) * random.uniform(0.45, 0.7)
    levels += random.normal(0, camera.noise, levels.shape)
    sensed = _jpeg(Image.fromarray(levels.clip(0, 255).astype(np.uint8)), camera.quality)
    return _jpeg(Image.open(BytesIO(sensed)).resize(photo.size), 90)


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    file = BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return file.getvalue()
