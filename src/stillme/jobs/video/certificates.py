"""Checking a camera's certificate.

Python checks it first, since FFmpeg calls every refusal an input/output error, and before
version 8 checks nothing for RTSPS. FFmpeg is then told the same authorities, since the TLS
library in PyAV's wheels looks for them only where Red Hat keeps them.
"""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import certifi
from cryptography import x509

from stillme.errors import InputError

_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
_ADDRESS = re.compile(r"[\d.]+|.*:.*")


@dataclass(frozen=True)
class Trust:
    authorities: Path
    pinned_name: str | None = None  # set when the camera's own certificate is among them

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.authorities)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.check_hostname = self.pinned_name is None
        return context

    def for_ffmpeg(self) -> dict[str, str]:
        if self.pinned_name == "":  # FFmpeg always matches a name, so only Python checks
            return {"tls_verify": "0"}
        options = {"tls_verify": "1", "ca_file": str(self.authorities)}
        return options | ({"verifyhost": self.pinned_name} if self.pinned_name else {})


def read_certificates(path: Path, name: str | None = None) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the certificate {path}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{name or path} holds no certificate in PEM form") from None


@contextmanager
def as_file(pem: str | None) -> Iterator[Path | None]:
    """FFmpeg takes a certificate only from a file."""
    if not pem:
        yield None
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, "camera.pem")
        path.write_text(pem, "utf-8")
        yield path


def checked(address: str, trusted: Path | None, timeout: float) -> Trust:
    """Verify the address's certificate, or raise ssl.SSLCertVerificationError."""
    trust = Trust(trusted or Path(ssl.get_default_verify_paths().cafile or certifi.where()))
    scheme = address.partition(":")[0].lower()
    if scheme not in _PORTS:
        return trust
    try:
        url = urlsplit(address)
        peer = url.hostname or "", url.port or _PORTS[scheme]
    except ValueError:  # its message would quote the address
        raise InputError("a URL is not well formed; percent-encode its password") from None
    if trusted:
        # A camera's own certificate seldom names its address, so an exact match suffices.
        shown = _handshake(peer, Trust(trusted, "").context(), timeout)
        if shown in read_certificates(trusted):
            return Trust(trusted, _name_in(shown))
    _handshake(peer, trust.context(), timeout)
    return trust


def _handshake(peer: tuple[str, int], context: ssl.SSLContext, timeout: float) -> x509.Certificate:
    with (
        socket.create_connection(peer, timeout) as plain,
        context.wrap_socket(plain, server_hostname=peer[0]) as secure,
    ):
        return x509.load_der_x509_certificate(secure.getpeercert(binary_form=True) or b"")


def _name_in(certificate: x509.Certificate) -> str:
    """A name that GnuTLS will match. It ignores an IP address in the common name."""
    names: list[object] = []
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            names += extension.value.get_values_for_type(x509.DNSName)
            names += extension.value.get_values_for_type(x509.IPAddress)
    common = certificate.subject.get_attributes_for_oid(x509.OID_COMMON_NAME)
    names += [each.value for each in common if not _ADDRESS.fullmatch(str(each.value))]
    return str(names[0]).replace("*", "any") if names else ""
