import pytest

from tests.server.console.firefox import find_firefox, firefox

pytestmark = pytest.mark.skipif(not find_firefox(), reason="Firefox is not on PATH")


def test_the_main_path(server, gallery, photo, tmp_path):
    (file := tmp_path / "ada.jpg").write_bytes(photo(1))
    with firefox(tmp_path) as tab:
        tab.go(f"{server.url}/console/enrol")
        tab.type("[name=key]", server.key)
        tab.click("button", "Log in")
        tab.click("button", "Use the webcam")
        tab.click("button", "Take a photo")
        tab.find(".chosen", "webcam-1.jpg")
        tab.click("button", "Stop")
        tab.type("[name=name]", "Ada")
        tab.choose_file("[name=photo]", file)
        tab.find(".chosen", "ada.jpg")
        tab.click("button.primary", "Enrol")
        tab.find(".notice", "webcam-1.jpg: no face was found")  # Firefox's test pattern
        tab.click("[aria-label='Remove webcam-1.jpg']")
        tab.click("button.primary", "Enrol")
        tab.find(".notice", "Enrolled Ada with 1 face")

        tab.click(".rail a", "Events")
        tab.find("#events .empty")
        seen = gallery.verify("Ada", photo(1, 3), source="door").sighting
        tab.find("#events td", "door")  # without a reload
        gallery.vouch(seen, "Ada")
        tab.click(".rail a", "Review")
        tab.click(f"[aria-label='Confirm visit {seen}']")
        tab.find(".notice", "Confirmed as Ada")
        tab.click(".rail a", "History")
        tab.click("button", "Undo")
        tab.find(".notice", "Undid confirm")
        assert (gallery.names, gallery.person("Ada").learned) == (["Ada"], 0)
        tab.click("button", "Log out")
        tab.find("h1", "Log in")
    assert tab.script_errors == []
