"""On a child's PYTHONPATH, this records and blocks its every attempt to reach the network."""

import os
import socket
import sys

_LOG = os.environ["GUARD_LOG"]
_ALLOWED = os.environ.get("GUARD_ALLOWS", "").split()
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")


def _note(line):
    log = os.open(_LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(log, f"{line}\n".encode())
    os.close(log)


def _guard(event, arguments):
    if event in _LOOKUPS:
        host = arguments[0]
    elif event in _SENDS and arguments[0].family != socket.AF_UNIX and arguments[1]:
        host = arguments[1][0]
    else:
        return
    if host not in _ALLOWED:
        _note(f"blocked {event} {host}")
        raise PermissionError(f"{event} to {host} was blocked")


sys.addaudithook(_guard)
_note("armed")
