"""Fetching HLS over HTTPS for FFmpeg, which applies TLS options to the first request only."""

import re
import ssl
from http.client import HTTPException
from io import BytesIO
from urllib import request
from urllib.parse import unquote, urljoin, urlsplit

_LINK = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]+', re.MULTILINE)
_LARGEST_PART = 256 << 20  # bytes


class Fetcher:
    """PyAV's `io_open`. It uses urllib because httpx logs URLs, which may hold secrets."""

    def __init__(self, context: ssl.SSLContext, timeout: float) -> None:
        self._timeout = timeout
        self._passwords = request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = request.build_opener(
            request.HTTPSHandler(context=context),
            request.HTTPCookieProcessor(),
            request.HTTPBasicAuthHandler(self._passwords),
            request.HTTPDigestAuthHandler(self._passwords),
        )

    def __call__(self, address: str, _flags: int, options: dict[str, str]) -> BytesIO:
        try:
            return BytesIO(self._fetch(address, options))
        except (HTTPException, ValueError) as error:  # their messages may quote the address
            raise OSError(0, f"a request failed ({type(error).__name__})") from None

    def _fetch(self, address: str, options: dict[str, str]) -> bytes:
        url, headers = urlsplit(address), {}
        if url.scheme not in ("http", "https"):
            raise OSError(0, f"the playlist asks for {url.scheme}:, which is not supported")
        host = url.netloc.rpartition("@")[2]
        if url.username is not None:
            user, password = unquote(url.username), unquote(url.password or "")
            self._passwords.add_password(None, f"{url.scheme}://{host}/", user, password)
        if end := int(options.get("end_offset", 0)):
            headers["Range"] = f"bytes={options.get('offset', 0)}-{end - 1}"
        asked = request.Request(url._replace(netloc=host).geturl(), headers=headers)
        with self._opener.open(asked, timeout=self._timeout) as answer:
            data: bytes = answer.read(_LARGEST_PART)
        if answer.url != asked.full_url and data.startswith(b"#EXTM3U"):
            # FFmpeg does not learn of the redirection, and links are relative to where it led.
            return _LINK.sub(lambda link: urljoin(answer.url, link[0]), data.decode()).encode()
        return data
