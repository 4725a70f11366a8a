import struct
import zlib

import cv2
import numpy as np
import pytest

from stillme.errors import PhotoError
from stillme.vision.photos import Photo

COLOURS = np.random.default_rng(0).integers(0, 256, (21, 34, 3), np.uint16)


def by_opencv(suffix, *options):
    def write(values):
        order = [2, 1, 0, 3][: values.shape[2]]
        return cv2.imencode(suffix, values[..., order], options)[1].tobytes()

    return write


def grey_png_with_alpha(values):
    def chunk(body):
        return struct.pack("!I", len(body) - 4) + body + struct.pack("!I", zlib.crc32(body))

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    header = b"IHDR" + struct.pack("!IIBBBBB", *values.shape[1::-1], 16, 4, 0, 0, 0)
    parts = [header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def planar_tiff(values):
    planes = values.transpose(2, 0, 1).astype("<u2")
    height, width = planes.shape[1:]
    size = planes[0].nbytes
    lists = struct.pack("<9I", 16, 16, 16, 44, 44 + size, 44 + 2 * size, size, size, size)
    tags = [(256, 1, width), (257, 1, height), (258, 3, 8), (262, 1, 2), (273, 3, 20)]
    tags += [(277, 1, 3), (278, 1, height), (279, 3, 32), (284, 1, 2)]
    entries = b"".join(struct.pack("<HHII", tag, 4, count, value) for tag, count, value in tags)
    head = b"II*\0" + struct.pack("<I", 44 + 3 * size)
    return head + lists + planes.tobytes() + struct.pack("<H", len(tags)) + entries + bytes(4)


WRITERS = {
    "png": by_opencv(".png"),
    "tiff": by_opencv(".tif", cv2.IMWRITE_TIFF_COMPRESSION, 1),
    "lzw tiff": by_opencv(".tif", cv2.IMWRITE_TIFF_COMPRESSION, 5),
    "planar tiff": planar_tiff,
    "ppm": by_opencv(".ppm"),
}


def assert_reads_as(data, expected):
    np.testing.assert_allclose(np.asarray(Photo(data).picture()[0], int), expected, atol=1)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("kind", WRITERS)
def test_deep_colour_is_scaled_by_the_range_in_use(kind, bits):
    assert_reads_as(WRITERS[kind](COLOURS << bits - 8), COLOURS)


def test_a_ppm_that_states_its_twelve_bits():
    assert_reads_as(b"P6 34 21 4095\n" + (COLOURS << 4).astype(">u2").tobytes(), COLOURS)


@pytest.mark.parametrize("stated", [4095, 65535])
def test_a_plain_text_ppm_of_twelve_bits(stated):
    rows = (" ".join(map(str, row.ravel())) for row in COLOURS << 4)
    text = f"P3 34 21 {stated}\n" + " # a row\r\n".join(rows)
    assert_reads_as(text.encode(), COLOURS)
    for damaged in (text[:500], text + " x"):
        with pytest.raises(PhotoError, match="damaged"):
            Photo(damaged.encode()).picture()


@pytest.mark.parametrize("opaque", [4095, 65535])
def test_alpha_may_fill_either_range(opaque):
    alpha = np.full_like(COLOURS[..., :1], opaque)
    alpha[0] = 0
    expected = np.where(alpha, COLOURS, 128)
    assert_reads_as(WRITERS["png"](np.dstack([COLOURS << 4, alpha])), expected)
    grey = grey_png_with_alpha(np.dstack([COLOURS[..., :1] << 4, alpha]))
    assert_reads_as(grey, expected[..., [0, 0, 0]])


def test_an_undefined_float_does_not_blacken_the_rest():
    values = np.float32(COLOURS[..., 0]) / 255
    values[0, :2] = np.nan, np.inf
    expected = np.where(np.isfinite(values), COLOURS[..., 0], 0)
    assert_reads_as(cv2.imencode(".tif", values)[1].tobytes(), np.dstack([expected] * 3))
