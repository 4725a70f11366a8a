"""Decoded pictures of any depth and mode as 8-bit RGB, with no second copy of a large one."""

import re
import sys
from collections.abc import Callable, Iterator
from math import ceil, log2

import numpy as np
from PIL import Image, ImageFile, TiffImagePlugin

_BAND = 1_000_000  # pixels that are converted at a time
_OTHER_BYTE = {
    ";16B": ";16L",
    ";16L": ";16B",
    ";16N": ";16B" if sys.byteorder == "little" else ";16L",
}
_GREY_WITH_ALPHA = "LA;16B"


def as_rgb(image: Image.Image, step: int) -> Image.Image:
    """Smaller by `step`, and composited over grey, so that an invisible face is not matched."""
    deep = image.mode.startswith(("I", "F"))
    if step == 1 and not deep and not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    bands, full = list(_bands(image, step)), None
    if deep:  # Pillow would clip
        full = _range_in_use(max(float(_values(image.crop(band)).max()) for band in bands))
    picture = Image.new("RGB", (ceil(image.width / step), ceil(image.height / step)))
    for band in bands:
        part = image.crop(band)
        if full:
            part = Image.fromarray((_values(part) * np.float32(255 / full)).astype(np.uint8))
        if part.has_transparency_data:
            layer, part = part.convert("RGBA"), Image.new("RGB", part.size, "grey")
            part.paste(layer, mask=layer)
        picture.paste(part.convert("RGB").reduce(step), (0, band[1] // step))
    return picture


def deep_text_as_binary(image: ImageFile.ImageFile, data: bytes | bytearray | memoryview) -> bytes:
    """A plain-text PPM of deep colour, whose low bits Pillow would drop. Otherwise empty."""
    if image.format != "PPM" or image.mode != "RGB":
        return b""
    ((codec, _, offset, arguments),) = image.tile
    if codec != "ppm_plain" or not isinstance(arguments, tuple) or arguments[1] <= 255:
        return b""
    values = np.fromstring(re.sub(rb"#.*", b"", data[offset:]), np.uint16, sep=" ")
    return b"P6 %d %d 65535\n" % image.size + values.astype(">u2").tobytes()


def has_deep_colour(image: Image.Image) -> bool:
    """Whether a file that is not yet decoded has 16 bits a channel, of which Pillow keeps 8."""
    if not isinstance(image, ImageFile.ImageFile) or image.mode not in ("RGB", "RGBA"):
        return False
    _spell_out_depth(image)
    return any(_layout(tile.args)[-4:] in _OTHER_BYTE for tile in image.tile)


def stretch(high: Image.Image, reopen: Callable[[], ImageFile.ImageFile]) -> None:
    """Scale the high bytes of deep colour by the range in use, with the low ones if it is small."""
    peaks = [int(np.flatnonzero(counts)[-1]) for counts in np.reshape(high.histogram(), (-1, 256))]
    if max(peaks[:3]) >= 128:
        return
    low = reopen()
    _spell_out_depth(low)
    layout = _layout(low.tile[0].args)
    low.tile = [tile._replace(args=_for_low_bytes(tile.args)) for tile in low.tile]
    # Alpha may fill 16 bits or the colours' 12.
    top = max(peak for peak in peaks if peak < 128)
    scales = [255 / _range_in_use(256 * top + 255) if peak < 128 else 1 / 256 for peak in peaks]
    for band in _bands(high, 1):
        rest = np.asarray(low.crop(band))
        rest = rest[..., [1, 1, 1, 3]] if layout == _GREY_WITH_ALPHA else rest
        values = (np.asarray(high.crop(band), np.float32) * 256 + rest) * np.array(
            scales, np.float32
        )
        high.paste(Image.fromarray(values.astype(np.uint8)), band)


def _spell_out_depth(image: ImageFile.ImageFile) -> None:
    """Pillow reads deep PPM a sample at a time in Python, and deep TIFF planes as 8 bits."""
    if image.format == "PPM":
        image.tile = [
            tile._replace(codec_name="raw", args="RGB;16B")
            if tile.codec_name == "ppm" and isinstance(tile.args, tuple) and tile.args[1] > 255
            else tile
            for tile in image.tile
        ]
    elif isinstance(image, TiffImagePlugin.TiffImageFile):
        depth = ";16L" if image.tag_v2.prefix == b"II" else ";16B"
        if 16 in image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, ()):
            image.tile = [
                tile._replace(args=(tile.args[0] + depth, *tile.args[1:]))
                if isinstance(tile.args, tuple) and len(tile.args[0]) == 1
                else tile
                for tile in image.tile
            ]


def _layout(arguments: tuple[object, ...] | str | None) -> str:
    """Pillow's raw mode, from a decoder's arguments."""
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _for_low_bytes(arguments: tuple[object, ...] | str | None) -> tuple[object, ...] | str:
    """Pillow keeps the other byte when it is told the other byte order."""
    layout = _layout(arguments)
    layout = "RGBA" if layout == _GREY_WITH_ALPHA else layout[:-4] + _OTHER_BYTE[layout[-4:]]
    return (layout, *arguments[1:]) if isinstance(arguments, tuple) else layout


def _bands(image: Image.Image, step: int) -> Iterator[tuple[int, int, int, int]]:
    rows = step * ceil(_BAND / image.width / step)
    for top in range(0, image.height, rows):
        yield 0, top, image.width, min(top + rows, image.height)


def _values(image: Image.Image) -> np.ndarray[tuple[int, ...], np.dtype[np.float32]]:
    return np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)


def _range_in_use(peak: float) -> float:
    """Deep files often fill only 10 or 12 of their bits."""
    return float(2 ** ceil(log2(max(peak, 1))))
