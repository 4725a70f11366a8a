import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from stillme import Gallery
from stillme.vision import MAX_BYTES
from tests.support.command import records, refusal, run
from tests.support.photos import backdrop, encoded, portrait, scene

T = Image.Transpose
STORED_AS = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED_AS |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}


def upright():
    picture = backdrop((480, 320))
    picture.paste(portrait(1, 1, 168), (40, 30))
    return picture


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = upright().transpose(STORED_AS[orientation]) if orientation > 1 else upright()
    return encoded(stored, exif=exif)


def same_picture():
    pillow_heif.register_heif_opener()
    deep = Image.fromarray(np.asarray(upright().convert("L"), np.uint16) * 257)
    return {
        **{f"turned {n}.jpg": turned(n) for n in range(1, 9)},
        **{f"{m}.png": encoded(upright().convert(m), "PNG") for m in ("L", "LA", "RGBA", "P")},
        **{f"a.{k}": encoded(upright(), k) for k in ("WEBP", "BMP", "AVIF", "HEIF")},
        "cmyk.jpg": encoded(upright().convert("CMYK")),
        "deep.png": encoded(deep, "PNG"),
        "progressive.jpg": encoded(upright(), progressive=True),
        "a.tiff": encoded(upright(), "TIFF", compression="jpeg"),
        "a.pgm": encoded(upright().convert("L"), "PPM"),
        "really a png.jpg": encoded(upright(), "PNG"),
        "no extension": encoded(upright()),
        "фото [red] 'a' <b> ?.jpg": encoded(upright()),
    }


def test_every_format_and_orientation_gives_the_same_person_and_box(office, tree):
    files = same_picture()
    found = records("identify", tree(files))
    assert sorted(Path(line["file"]).name for line in found) == sorted(files)
    assert {line["person"] for line in found} == {"Ada"}
    assert np.ptp([line["box"] for line in found], axis=0).max() <= 8


def test_faces_of_every_size_are_found(office, tree, place):
    with Gallery(place) as gallery:
        crop = gallery.template_crop(gallery.templates("Ada")[0].id)
    files = {
        "12 megapixels.jpg": encoded(scene((4000, 3000), portrait(1, 1, 1200))),
        "fills the frame.jpg": encoded(portrait(1, 1, 900)),
        "our own crop.jpg": crop,
        "40 px in 1080p.jpg": encoded(scene((1920, 1080), portrait(1, 1, 47))),
    }
    assert [line["person"] for line in records("identify", tree(files))] == ["Ada"] * 4


def test_exit_codes_and_reasons(office, orl):
    backdrop((320, 240)).save("wall.png")
    assert "Accepted as Ada" in run("verify", "ada", orl(1, 3)).out
    assert "Not accepted" in run("verify", "Ada", orl(2, 2), code=1).out
    assert "no face" in run("verify", "Ada", "wall.png", code=1).out
    assert records("verify", "Ada", "wall.png", code=1)[0]["accepted"] is False
    assert records("identify", "wall.png") == []
    assert "(unknown)" in run("identify", orl(6, 1)).out
    assert records("verify", "Ada", "-", stdin=orl(1, 3).read_bytes())[0]["person"] == "Ada"


def test_a_name_goes_to_one_face_at_most(office):
    faces = portrait(1, 1, 200), portrait(1, 3, 180), portrait(2, 1, 160)
    scene((900, 300), *faces).save("group.png")
    names = [line["person"] for line in records("identify", "group.png")]
    assert names.count("Ada") <= 1
    assert names[2] == "Bob"


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    real = encoded(Image.new("L", (8, 8)), "PNG")
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


def test_bad_files_are_named_and_the_batch_goes_on(office, tree, orl):
    bad = {
        "cut.jpg": (encoded(upright())[:3000], "damaged"),
        "empty.jpg": (b"", "is empty"),
        "text.jpg": (b"not a photo at all", "not an image"),
        "wide.png": (png_claiming(60_000, 60_000), "limit"),
        "heavy.jpg": (b"", "limit"),
    }
    folder = tree({name: content for name, (content, _) in bad.items()})
    with (folder / "heavy.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    ran = run("identify", orl(1, 3), folder, orl(2, 2), "--json", code=2)
    assert [line["person"] for line in ran.lines] == ["Ada", "Bob"]
    for line, name in zip(ran.err.splitlines(), sorted(bad), strict=True):
        for message in (line, refusal("verify", "Ada", folder / name)):
            assert name in message
            assert bad[name][1] in message


def test_time_source_and_storing_nothing(office, orl):
    run("verify", "Ada", orl(1, 3), "--no-learn")
    run("identify", orl(1, 3), orl(2, 2), "--no-learn")
    assert records("events") == []
    run("identify", orl(1, 3), orl(2, 2), "--source", "door", "--at", "2024-02-01T09:30+01:00")
    stored = {(event["at"], event["source"]) for event in records("events")}
    assert stored == {("2024-02-01T08:30:00+00:00", "door")}


def test_a_stricter_rate_raises_the_threshold(office, orl):
    usual, strict = (
        records("verify", "Ada", orl(1, 1), *more, code=None)[0]["threshold"]
        for more in ((), ("--false-accept-rate", "1e-5"))
    )
    assert strict > usual
    assert "at most" in refusal("verify", "Ada", orl(1, 1), "--false-accept-rate", "0.1")


def test_json_stays_valid_while_the_threshold_is_infinite(vector):
    run("enroll", "Ada", vector("Ada"), "--model", "external:mine")
    assert records("verify", "Ada", vector("Ada"), code=1)[0]["threshold"] is None
    assert records("status")[0]["verify"]["value"] is None
    assert records("events")[0]["threshold"] is None
    assert "nobody is accepted yet" in run("status").out


@pytest.mark.parametrize("photos", [1, 2])
def test_a_model_that_has_changed_is_refused(photos, orl):
    Path("mine.toml").write_text('base = "bsif"')
    run("enroll", "Ada", orl(1, 1), "--model", "mine.toml", "--cropped")
    Path("mine.toml").write_text('base = "bsif"\nsize = 90')
    assert "stillme reembed" in refusal("identify", *[orl(1, 2)] * photos)
