"""A throw-away PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest


def find_programs():
    """Debian keeps the server's programs off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).parent
    return next((p.parent for p in Path("/usr/lib/postgresql").glob("*/bin/initdb")), None)


class Cluster:
    def __init__(self, programs):
        self._programs, self._numbers = programs, itertools.count()
        self._folder = Path(tempfile.mkdtemp(prefix="stillme-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "--no-sync", "-U", "stillme", "-A", "trust", "-E", "UTF8", "--no-locale"
        )
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        # Tests kill processes, not the machine. With fsync, recovery first flushes every file.
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log", "-o", options)

    def stop(self):
        """As abrupt as a crash: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def restart(self):
        self.stop()
        self.start()

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make and remove than a database."""
        name = f"test{next(self._numbers)}"
        url = f"postgresql://stillme@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)


@pytest.fixture(scope="session")
def postgres():
    if (programs := find_programs()) is None:
        pytest.skip("PostgreSQL is not installed")
    cluster = Cluster(programs)
    yield cluster
    cluster.remove()
