from pathlib import Path

from tests.support.command import records, refusal, run


def names(location):
    return [person["name"] for person in records("people", "-g", location)]


def test_backup_export_and_import(office, orl):
    run("backup", "copy.db")
    assert records("export", "all.zip") == [{"file": "all.zip", "people": 2}]
    run("export", "bob.zip", "--person", "bob")
    assert records("import", "bob.zip", "-g", "new.db") == [{"people": 1}]
    assert names("new.db") == ["Bob"]
    assert "1 new person" in run("import", "all.zip", "-g", "new.db").out
    for location in ("copy.db", "new.db"):
        run("verify", "Ada", orl(1, 3), "-g", location)


def test_importing_the_wrong_file_creates_no_gallery(place):
    Path("notes.zip").write_text("not an export")
    assert "notes.zip" in refusal("import", "notes.zip")
    assert not place.exists()


def test_encrypt_change_the_key_and_decrypt(office, orl, monkeypatch):
    assert "set STILLME_KEY" in refusal("encrypt")
    monkeypatch.setenv("STILLME_KEY", "first secret")
    assert "stillme encrypt" in refusal("status")
    assert records("encrypt") == [{"encrypted": True}]
    assert "STILLME_NEW_KEY" in refusal("encrypt")
    monkeypatch.setenv("STILLME_NEW_KEY", "second secret")
    changed = run("encrypt")
    assert "secret" not in changed.out + changed.err
    assert "wrong key" in refusal("verify", "Ada", orl(1, 3))
    monkeypatch.setenv("STILLME_KEY", "second secret")
    run("verify", "Ada", orl(1, 3))
    run("encrypt", "--remove")
    monkeypatch.delenv("STILLME_KEY")
    assert records("status")[0]["encrypted"] is False


def test_reembed_there_and_back(office, orl):
    (moved,) = records("reembed", "bsif")
    assert (moved["model"], moved["faces"], moved["lost"]) == ("bsif", 2, 0)
    run("verify", "Ada", orl(1, 1))
    assert "2 faces embedded again" in run("reembed", "sface").out
    run("verify", "Ada", orl(1, 3))
    run("verify", "Bob", orl(1, 3), code=1)


def test_reembed_keeps_faces_without_crops_unless_told(office, vector):
    run("enroll", "Cy", vector("Cy"))
    assert "--drop-missing" in refusal("reembed", "bsif")
    assert records("reembed", "bsif", "--drop-missing")[0]["lost"] == 1


def test_models_says_what_is_here(monkeypatch, tmp_path):
    assert records("models", "--fetch")[0]["state"] == "ready"
    monkeypatch.setenv("STILLME_MODELS", str(tmp_path))
    states = {model["name"]: model["state"] for model in records("models", "--cropped")}
    assert (states["sface"], states["bsif"]) == ("not fetched", "ready")
    assert str(tmp_path) in run("models", "sface").out
    assert "Download https://huggingface.co/" in refusal("models", "--fetch")
