"""Write a gallery of the current format from synthetic vectors, for later versions to open.

Run it once for each new format: python scripts/make_format_fixture.py tests/store/fixtures
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from stillme import Face, Gallery
from stillme.store import migrations

KEY = "fixture"
NAMES = ("Ada", "Zoë", "李明")


def main(folder: Path) -> None:
    rng, start = np.random.default_rng(0), datetime(2027, 1, 1, tzinfo=UTC)
    identities = dict(zip((*NAMES, "stranger"), rng.normal(size=(4, 128)), strict=True))

    def face(name: str) -> Face:
        return Face(identities[name] + 0.5 * rng.normal(size=128), crop=f"crop of {name}".encode())

    stem = folder / f"format-{migrations.known_versions()[-1]}"
    with Gallery(":memory:", key=KEY, sighting_days=3650, event_days=3650) as gallery:
        for name in NAMES:
            gallery.enroll(name, face(name), details={"badge": len(name)})
        for day in range(4):
            for name in identities:
                gallery.identify(face(name), at=start + timedelta(days=day), source="door")
        gallery.update()
        gallery.reject(gallery.verify("Ada", face("stranger")).sighting)
        gallery.confirm(gallery.verify("Zoë", face("Zoë")).sighting, "Zoë")
        gallery.set_source("door", url="rtsp://admin:secret@door.example/", liveness="require")
        gallery.set_receiver("hook", url="https://hook.example/path", secret="signing")
        gallery.set_person("Zoë", announced=False)
        gallery.keyring().create("kiosk", "device")
        gallery.backup(stem.with_suffix(".sqlite"))
        gallery.export(stem.with_suffix(".zip"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
