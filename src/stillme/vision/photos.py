"""Any photo as an upright RGB picture, decoded no finer than is needed."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from stillme.errors import LimitError, PhotoError, StillmeError
from stillme.vision.formats import HEAD, PILLOW_FORMATS, unread_format
from stillme.vision.limits import MAX_BYTES, MAX_DECODING_BYTES, MAX_PIXELS, MAX_SIDE
from stillme.vision.pixels import as_rgb, deep_text_as_binary, has_deep_colour, stretch

_BYTES_A_PIXEL = {"WEBP": 13, "AVIF": 12, "HEIF": 9}  # measured; other formats take 4
_COPIED = 40_000_000  # pixels; a larger picture that must be converted or turned is halved
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Photo:
    """A path, encoded bytes, a PIL image or an RGB array. A PhotoError names it and the cause."""

    def __init__(self, source: Any) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.name = os.fsdecode(source) if is_path else "the photo"
        self._source = source
        self._decoded: tuple[Image.Image, int] | None = None
        self._drafted = 0  # the factor that was asked of the decoder
        self._undecoded: Image.Image | None = None
        with self._opened() as image:
            self._undecoded = image
            self.size = image.size  # upright once it has been decoded
            self.pixels = image.width * image.height
            self._scalable = image is not source and image.format in ("JPEG", "MPO")

    def picture(self, shrink: float = 1) -> tuple[Image.Image, int]:
        """The picture, smaller by at most `shrink`, and the factor by which it is smaller.

        A JPEG decodes faster, and in less memory, at a half, a quarter or an eighth. A huge
        picture may come at a half whatever is asked, to spare memory.
        """
        factor = max(f for f in (1, 2, 4, 8) if f == 1 or (self._scalable and f <= shrink))
        if self._decoded is None or self._drafted > factor:
            with self._opened() as image:
                self._decoded, self._drafted = self._decode(image, factor), factor
        return self._decoded

    def _decode(self, image: Image.Image, factor: int) -> tuple[Image.Image, int]:
        width, height = image.size
        if factor > 1:
            image.draft(None, (max(width // factor, 1), max(height // factor, 1)))
        factor = round(width / image.width)
        ours = image is not self._source
        deep = ours and has_deep_colour(image)
        if ours and (needed := _decoding_bytes(image, deep)) > MAX_DECODING_BYTES:
            raise LimitError(
                f"{self.name} would take {needed // 10**6:,} MB to decode, as a {image.format} of "
                f"{width}×{height} pixels; the limit is {MAX_DECODING_BYTES // 10**6} MB"
            )
        image.load()
        if deep:
            stretch(image, lambda: self._open(self._source))
        size, turn = (width, height) if factor > 1 else image.size, _turn(image)
        copied = turn is not None or image.mode != "RGB" or image.has_transparency_data
        step = 2 if copied and image.width * image.height > _COPIED else 1
        picture = as_rgb(image, step)
        if ours and picture is not image:
            image.close()
        upright = picture if turn is None else picture.transpose(turn)
        self.size = size if upright.size == picture.size else size[::-1]
        return upright, factor * step

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        source = self._source
        try:
            if (image := self._undecoded) is not None:
                self._undecoded = None
                yield image
            elif isinstance(source, Image.Image):
                self._check_size(*source.size)
                yield source
            elif isinstance(source, np.ndarray):
                self._source = self._from_array(source)
                yield self._source
            elif isinstance(source, bytes | bytearray | memoryview):
                yield self._open(source)
            elif isinstance(source, str | os.PathLike):
                # Read once, since a camera may overwrite its snapshot between two decodings.
                with Path(source).open("rb") as file:
                    self._check_bytes(size := os.fstat(file.fileno()).st_size)
                    self._source = file.read(size or MAX_BYTES + 1)  # a pipe has no size
                yield self._open(self._source)
            else:
                raise PhotoError(
                    "a photo is a path, encoded bytes, a PIL image or an RGB array, "
                    f"not {type(source).__name__}"
                )
        except StillmeError:
            raise
        except UnidentifiedImageError as error:
            raise PhotoError(
                f"{self.name} is not an image, or is cut short; the formats are "
                f"{', '.join(PILLOW_FORMATS)} and HEIC"
            ) from error
        except Image.DecompressionBombError as error:
            raise LimitError(f"{self.name} is over the limit of {MAX_PIXELS:,} pixels") from error
        except MemoryError as error:
            raise LimitError(f"there is not enough memory to decode {self.name}") from error
        except Exception as error:  # decoders raise nearly anything on damaged input
            if isinstance(error, OSError) and error.filename is not None:
                raise PhotoError(f"cannot read {self.name}: {error.strerror}") from error
            raise PhotoError(f"{self.name} is damaged: {error}") from error

    def _open(self, data: bytes | bytearray | memoryview) -> ImageFile.ImageFile:
        self._check_bytes(len(data))
        if not data:
            raise PhotoError(f"{self.name} is empty")
        if kind := unread_format(bytes(data[:HEAD])):
            raise PhotoError(f"{self.name} is a {kind} picture, which is not read; save it as JPEG")
        formats: tuple[str, ...] = PILLOW_FORMATS
        if data[4:8] == b"ftyp":  # only then is the HEIC plugin worth its import time
            import pillow_heif

            pillow_heif.register_heif_opener()
            formats += ("HEIF",)
        image = Image.open(BytesIO(data), formats=formats)
        self._check_size(*image.size)
        return self._open(binary) if (binary := deep_text_as_binary(image, data)) else image

    def _from_array(self, array: np.ndarray[Any, Any]) -> Image.Image:
        shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
        if array.dtype != np.uint8 or not shaped:
            raise PhotoError(
                "an RGB array is uint8 of shape (height, width, 3), "
                f"not {array.dtype} of shape {array.shape}"
            )
        self._check_size(array.shape[1], array.shape[0])
        return Image.fromarray(array)

    def _check_bytes(self, size: int) -> None:
        if size > MAX_BYTES:
            raise LimitError(f"{self.name} has {size:,} bytes; the limit is {MAX_BYTES:,}")

    def _check_size(self, width: int, height: int) -> None:
        if width * height == 0:
            raise PhotoError(f"{self.name} has no pixels")
        if width * height > MAX_PIXELS:
            raise LimitError(
                f"{self.name} has {width}×{height} pixels; the limit is {MAX_PIXELS:,}"
            )
        if max(width, height) > MAX_SIDE:
            raise LimitError(
                f"{self.name} has {width}×{height} pixels; the limit for a side is {MAX_SIDE:,}"
            )


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except SyntaxError, ValueError, TypeError, struct.error:  # viewers show such a photo as it is
        return None


def _decoding_bytes(image: Image.Image, deep: bool) -> int:
    """What Pillow and its decoder hold at once."""
    each = _BYTES_A_PIXEL.get(image.format or "", 4) + 4 * deep
    return image.width * image.height * each
