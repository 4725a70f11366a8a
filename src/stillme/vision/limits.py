"""Limits on a photo, which are checked before it is decoded or embedded."""

MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000
MAX_SIDE = 1_000_000  # each row costs memory of its own
MAX_DECODING_BYTES = 700_000_000  # enough for 50 megapixels in any format
MAX_FACES = 256

# For choosing files from a folder. Decoding goes by content, never by name.
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".heic", ".heif", ".avif"}
)
# Pictures that are not read. A folder's import names them as failures.
UNREAD_SUFFIXES = frozenset(
    {".jxl", ".jp2", ".j2k", ".jpf", ".jpx", ".jxr", ".wdp", ".jls", ".bpg", ".qoi", ".exr", ".hdr"}
    | {".psd", ".xcf", ".tga", ".pcx", ".pam", ".dds", ".pict", ".pct", ".sgi", ".dcm", ".svg"}
    | {".raw", ".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".raf", ".orf", ".rw2"}
    | {".pef", ".srw", ".x3f", ".dpx"}
)
