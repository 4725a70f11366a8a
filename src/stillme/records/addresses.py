"""URLs that users give. Any part but the scheme and the host may be a secret, so none is echoed."""

import re
from collections.abc import Sequence
from urllib.parse import SplitResult, urlsplit

from stillme.errors import InputError, LimitError

CAMERA_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
WEBHOOK_SCHEMES = ("http", "https")
BROKER_SCHEMES = ("mqtt", "mqtts")
MAX_URL = 2000  # characters
_HOST = re.compile(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?")
_ESCAPE = "in a password, write / ? # @ [ ] and space as %2F %3F %23 %40 %5B %5D and %20"


def checked_url(url: str, schemes: Sequence[str]) -> str:
    """Trimmed, and with its scheme in lower case."""
    if not isinstance(url, str):
        raise InputError(f"a URL must be text, not {type(url).__name__}")
    if len(url) > MAX_URL:
        raise LimitError(f"the URL has {len(url):,} characters; the limit is {MAX_URL:,}")
    scheme, separator, rest = url.strip().partition("://")
    if not separator or scheme.lower() not in schemes:
        raise InputError(f"the URL must start with {' or '.join(f'{s}://' for s in schemes)}")
    url = f"{scheme.lower()}://{rest}"
    if " " in url or not url.isprintable() or _split(url) is None:
        raise InputError(f"the URL must look like {schemes[0]}://HOST:PORT/PATH; {_ESCAPE}")
    return url


def shown_url(url: str) -> str:
    """The scheme and the host, with … for whatever is left out.

    >>> shown_url("rtsp://admin:secret@door.local:554/live?token=secret")
    'rtsp://…@door.local:554/…'
    """
    scheme, _, rest = url.partition("://")
    parts = _split(url)
    # With an @ further on, what looks like the host may be the start of a password.
    if parts is None or "@" in rest.removeprefix(parts.netloc):
        return f"{scheme}://…" if scheme.isalpha() and rest else "…"
    _, at, host = parts.netloc.rpartition("@")
    tail = rest.removeprefix(parts.netloc)
    return f"{parts.scheme}://{'…@' if at else ''}{host}{'/…' if tail.strip('/') else ''}"


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        return parts if parts.port != 0 and _HOST.fullmatch(parts.netloc.split("@")[-1]) else None
    except ValueError:
        return None
