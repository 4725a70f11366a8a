"""A simulated cheap camera: few pixels, a soft lens, dim light, noise and heavy compression."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter


def through_cheap_camera(photo: Image.Image, random: np.random.Generator) -> bytes:
    """A JPEG of the same size as the photo, and a little different each time."""
    share = random.uniform(0.3, 0.45)
    small = photo.resize((round(photo.width * share), round(photo.height * share)))
    soft = small.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.7)))
    levels = np.asarray(soft, np.float32) * random.uniform(0.45, 0.7)
    levels += random.normal(0, 3, levels.shape)
    sensed = _jpeg(Image.fromarray(levels.clip(0, 255).astype(np.uint8)), 60)
    return _jpeg(Image.open(BytesIO(sensed)).resize(photo.size), 90)


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    file = BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return file.getvalue()
