"""A self-signed certificate, made once and kept, so that clients can pin it."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from stillme.errors import InputError, StorageError
from stillme.store.backends import create_private

_LIFE = timedelta(days=825)  # the most that Apple's devices accept
_RENEWED_WITHIN = timedelta(days=30)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Certificate(NamedTuple):
    path: Path
    key: Path | None  # None when it is in the same file


def self_signed(folder: Path, hosts: Iterable[str] = (), own_name: str = "") -> Certificate:
    """For loopback and `hosts`. It is made anew if it lacks one of them, or will soon expire.

    Any host name that it holds will do for the machine's `own_name`, as each new container has
    another, and clients would have to trust a new certificate every time.
    """
    path, key = folder / "certificate.pem", folder / "key.pem"
    held = _names_in(path) if key.exists() else set()
    names = [_name(host) for host in (*_LOOPBACK, *hosts)]
    named = any(isinstance(name, x509.DNSName) and name.value not in _LOOPBACK for name in held)
    if own_name and not (named and held.issuperset(names)):
        names.append(_name(own_name))
    if not held.issuperset(names):
        try:
            _write(path, key, list(dict.fromkeys(names)))
        except OSError as error:
            raise StorageError(
                f"cannot write a certificate in {folder}: {error.strerror}"
            ) from None
    return Certificate(path, key)


def _name(host: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ipaddress.ip_address(host))
    try:
        return x509.DNSName(host.encode("idna").decode())
    except ValueError:
        raise InputError(f"{host!r} is not a host name or an address") from None


def _names_in(path: Path) -> set[x509.GeneralName]:
    """Empty if the certificate is missing, damaged or about to expire."""
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except OSError, ValueError:
        return set()
    held = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    left = certificate.not_valid_after_utc - datetime.now(UTC)
    return set(held) if left > _RENEWED_WITHIN else set()


def _write(path: Path, key_path: Path, names: list[x509.GeneralName]) -> None:
    key, start = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC) - timedelta(days=1)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "stillme")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFE)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path.unlink(missing_ok=True)  # never an old certificate beside a new key
    create_private(key_path)
    key_path.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    path.write_bytes(certificate.public_bytes(pem))
