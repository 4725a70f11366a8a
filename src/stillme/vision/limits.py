"""What a photo may be. Past these limits it is refused before it is decoded or embedded."""

MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000
MAX_FACES = 256

# For choosing files from a folder. Decoding goes by content, never by name.
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".heic", ".heif", ".avif"}
)
