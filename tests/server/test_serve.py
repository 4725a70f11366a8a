"""The command, as a process of its own."""

import json
import socket
import ssl
import stat

import pytest
from cryptography import x509

from stillme import Gallery
from stillme.cli import main
from stillme.server.tls import self_signed
from tests.server.console.operators import Operator, words
from tests.support.servers import ADMIN_KEY, spawned, wait_until


def test_a_first_start_over_tls_learns_by_itself_and_logs_no_secret(
    models, tmp_path, photo, capsys
):
    location, log = tmp_path / "gallery.db", tmp_path / "log"
    environment = {"STILLME_API_KEY": "", "XDG_DATA_HOME": str(tmp_path)}
    with (
        log.open("w") as file,
        spawned(location, "--tls", "--update-every", "0.1", log=file, **environment) as server,
    ):
        assert server.url.startswith("https://127.0.0.1:")
        trust = ssl.create_default_context(cafile=tmp_path / "stillme/tls/certificate.pem")
        admin = server.client(server.new_key, verify=trust)
        assert admin.post("/v1/people/Ada Lovelace/faces", content=photo(1)).status_code == 201

        assert main(["keys", "create", "door", "--scope", "device", "-g", str(location)]) == 0
        secret = capsys.readouterr().out.strip()
        door = server.client(secret, verify=trust)
        assert door.post("/v1/verify?name=Ada Lovelace", content=photo(1, 3)).json()["accepted"]
        wait_until(lambda: admin.get("/v1/history").json()["items"], "an update")

        assert main(["keys", "set", "door", "--may-vouch", "-g", str(location)]) == 0
        assert admin.get("/v1/keys").json()[0]["may_vouch"]
        assert main(["keys", "revoke", "door", "-g", str(location)]) == 0
        assert door.post("/v1/identify", content=photo(1)).status_code == 401
        admin.close()
        door.close()
    assert server.process.returncode == 0
    assert "update 1: 1 sightings" in log.read_text()
    assert not [text for text in (server.new_key, secret, "Lovelace") if text in log.read_text()]
    capsys.readouterr()
    assert main(["keys", "list", "--json", "-g", str(location)]) == 0
    (listed,) = capsys.readouterr().out.splitlines()
    assert json.loads(listed)["scope"] == "admin"
    assert server.new_key not in listed


def test_a_bare_backup_is_called_one_until_the_operator_accepts_it(tmp_path):
    with Gallery(":memory:", model="external:test") as gallery:
        gallery.backup(tmp_path / "backup.db")
    with (tmp_path / "log").open("w") as log, spawned(tmp_path / "backup.db", log=log) as server:
        assert "is a backup from 2" in (tmp_path / "log").read_text()
        operator = Operator(server.url).logged_in(ADMIN_KEY)
        assert "This is a backup from" in words(operator.get("/"))
        assert "This is a backup from" not in words(operator.post("/backup/accept"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "cannot listen on 127.0.0.1"),
        (["--host", ""], "--host is empty"),
        (["--tls-cert", "missing.pem"], "cannot use the certificate"),
        (["--tls-key", "key.pem"], "needs --tls-cert"),
    ],
)
def test_a_start_that_fails_says_why_and_spends_no_key(tmp_path, capsys, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", "-g", str(tmp_path / "g.db"), "--port", port, *arguments]) == 2
    output = capsys.readouterr()
    assert cause in output.err
    assert not output.out


def test_a_certificate_is_kept_until_it_lacks_a_name(tmp_path):
    def made(*hosts):
        return self_signed(tmp_path, hosts).path.read_bytes()

    assert made("tür.example", "192.0.2.7") == made("192.0.2.7") != made("other.example")
    assert stat.S_IMODE((tmp_path / "key.pem").stat().st_mode) == 0o600


def test_a_new_container_keeps_the_certificate(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path)

    def started(host_name, *arguments):
        monkeypatch.setattr("socket.gethostname", lambda: host_name)
        assert main(["serve", "-g", str(tmp_path), "--tls", *arguments]) == 2  # before listening
        made = x509.load_pem_x509_certificate((tmp_path / "tls/certificate.pem").read_bytes())
        names = made.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return made, names.get_values_for_type(x509.DNSName)

    assert started("first")[1] == ["localhost"]
    opened = started("first", "--host", "0.0.0.0")
    assert opened[1] == ["localhost", "first"]
    assert started("second", "--host", "0.0.0.0") == opened
    assert started("second", "--host", "::", "--tls-name", "door")[1] == ["localhost", "door"]


def test_a_stalled_client_does_not_hold_up_a_stop(models, tmp_path):
    headers = f"Host: a\r\nx-api-key: {ADMIN_KEY}\r\nContent-Length: 99\r\nExpect: 100-continue"
    with (
        spawned(tmp_path / "gallery.db") as server,
        socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as client,
    ):
        client.sendall(f"POST /v1/identify HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert b"100 Continue" in client.recv(99)
        server.process.terminate()
        assert server.process.wait(20) == 0  # the body itself would be awaited for 30 s
