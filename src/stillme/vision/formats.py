"""Recognising picture formats, supported or not, by their first bytes."""

import re

# Not every format that Pillow knows: some start other programs.
PILLOW_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "TIFF", "AVIF")
HEAD = 32  # bytes that tell a file's kind

_READ = re.compile(
    rb"\xff\xd8\xff|\x89PNG|P[1-6]\s+[#\d]|BM.{4}\0{4}|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]"
    rb"|....ftyp(hei[cxms]|mif1|avif)",
    re.DOTALL,
)
_UNREAD = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "JPEG XR": rb"II\xbc",
    "Photoshop": rb"8BPS\0",
    "GIMP": rb"gimp xcf",
    "OpenEXR": rb"v/1\x01",
    "QOI": rb"qoif",
    "camera raw": rb"....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]\x08\0|IIU\0",
}


def unread_format(head: bytes) -> str | None:
    """The name of a picture format that is known but not read."""
    return next((name for name, mark in _UNREAD.items() if re.match(mark, head, re.DOTALL)), None)


def is_picture(head: bytes) -> bool:
    """Whether a file starts as a picture does, even one that is damaged, too large or not read."""
    return bool(_READ.match(head) or unread_format(head))
