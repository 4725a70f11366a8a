"""What cameras do to a picture, and which pictures are worth a search."""

from itertools import chain

import numpy as np
import pytest

from stillme.jobs.video import watch
from stillme.jobs.video.frames import is_combed
from stillme.jobs.video.motion import Change, MotionGate
from stillme.vision.pipeline import Pipeline
from tests.support.photos import backdrop, portrait, scene
from tests.support.videos import ADA, BO, STILL, clip, converted, names, walking, write_video


@pytest.fixture(scope="module")
def crossing(tmp_path_factory):
    pictures = clip(1.2, walking(ADA), walking(BO, (340, 180), (20, 170)))
    return write_video(tmp_path_factory.mktemp("video") / "crossing.mp4", pictures)


@pytest.fixture
def searched(monkeypatch):
    """The pictures that reach the detector."""
    pictures = []

    def noting(search):
        def noted(pipeline, picture, *arguments, **options):
            pictures.append(picture)
            return search(pipeline, picture, *arguments, **options)

        return noted

    for name in ("locate", "follow"):
        monkeypatch.setattr(Pipeline, name, noting(getattr(Pipeline, name)))
    return pictures


def grey(picture):
    return np.asarray(picture.convert("L"))


@pytest.mark.parametrize(
    "options",
    [
        "-vf tinterlace=interleave_top -flags +ilme+ildct",
        "-vf tinterlace=interleave_bottom -flags +ilme+ildct",
        "-vf tinterlace=interleave_top,setfield=prog",
        "-vf tinterlace=interleave_bottom,scale=240:320,setsar=2 -pix_fmt yuv422p10le",
    ],
)
def test_interlaced_video_is_searched_by_one_field(home, crossing, searched, options):
    video = converted(crossing, "interlaced.mkv", "-crf", "18", *options.split())
    assert sorted(names(watch(home, video, learn=False))) == ["Ada", "Bo"]
    assert not any(is_combed(grey(picture)) for picture in searched)


def test_progressive_pictures_keep_both_fields():
    random = np.random.default_rng(0)
    for person in range(1, 21):
        picture = grey(scene((640, 480), portrait(person, 1, 60 + 15 * person)))
        noisy = (picture + random.normal(0, person, picture.shape)).clip(0, 255)
        assert not is_combed(noisy.astype(np.uint8))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("narrow.mp4", "-vf scale=160:320,setsar=3"),
        ("flat.ts", "-vf scale=480:160,setsar=1/2 -c:v libx264"),
        ("said-by-the-container.mkv", "-vf scale=240:320,setsar=1"),
    ],
)
def test_pixels_are_made_square(home, crossing, searched, name, options):
    video = converted(crossing, name, *options.split())
    if name.endswith("mkv"):
        video = converted(video, "remuxed.mkv", "-c", "copy", "-aspect", "3:2")
    assert sorted(names(watch(home, video, learn=False))) == ["Ada", "Bo"]
    assert {picture.size for picture in searched} == {(480, 320)}


@pytest.mark.parametrize(("size", "shown"), [("640:720", (1280, 720)), ("704:240", (704, 528))])
def test_a_recorders_halved_size_is_known_though_not_stated(home, crossing, searched, size, shown):
    video = converted(crossing, "halved.mp4", "-vf", f"scale={size},setsar=1")
    assert sorted(names(watch(home, video, learn=False))) == ["Ada", "Bo"]
    assert {picture.size for picture in searched} == {shown}


@pytest.mark.parametrize(
    ("fps", "period", "phase", "unlit"),
    [(20, 2, 1, "16"), (30, 3, 1, "16+val/8"), (30, 6, 2, "16"), (20, 2, 1, "255")],
)
def test_the_lit_frames_of_a_flashing_lamp_are_found(home, crossing, fps, period, phase, unlit):
    filters = f"fps={fps},lutyuv=y={unlit}:enable='mod(n+{phase},{period})'"
    video = converted(crossing, "flashing.mp4", "-vf", filters)
    assert sorted(names(watch(home, video, learn=False))) == ["Ada", "Bo"]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_camera_that_is_mounted_turned_is_learned(home, tmp_path, searched, turn):
    still = walking(BO, STILL[0], STILL[0])  # and so shows as one change only
    upright = chain(clip(0.1), clip(1, still), clip(2), clip(1.2, walking(ADA)))
    video = write_video(tmp_path / "turned.mp4", (p.rotate(-turn, expand=True) for p in upright))
    assert names(watch(home, video)) == ["Bo", "Ada"]
    assert len(searched) < 1.6 * len(set(map(id, searched)))


def test_somebody_lying_down_hides_nobody_who_walks_in(home, tmp_path):
    lying = portrait(BO, 2, 130).rotate(90, expand=True), (20, 200), (22, 200)
    video = write_video(
        tmp_path / "sofa.mp4", chain(clip(1, lying), clip(1.2, lying, walking(ADA)))
    )
    assert names(watch(home, video)) == ["Bo", "Ada"]


def test_an_empty_scene_is_searched_once_and_a_still_face_all_the_time(home, tmp_path, searched):
    pictures = chain(clip(4), clip(3, walking(ADA, STILL[0], STILL[0])))
    assert names(watch(home, write_video(tmp_path / "porch.mp4", pictures))) == ["Ada"]
    assert len(set(map(id, searched))) == 1 + 30


def test_a_face_that_is_followed_spares_whole_searches_and_hides_no_newcomer(
    home, tmp_path, monkeypatch
):
    followed, follow = [], Pipeline.follow
    monkeypatch.setattr(Pipeline, "follow", lambda *given: followed.append(1) or follow(*given))
    ada = walking(ADA, (20, 30), (20, 30))
    pictures = chain(clip(1.1, ada), clip(0.5, ada, walking(BO, (340, 30), (340, 30))))
    assert names(watch(home, write_video(tmp_path / "porch.mp4", pictures))) == ["Ada", "Bo"]
    assert len(followed) >= 6


def opens(gate, luma, offset):
    return gate.change(luma, offset) is not Change.NONE


def noise(picture, random, _tick):
    return picture + random.normal(0, 12, picture.shape)


def clock(picture, _random, tick):
    picture[20:52, 40:64] = 255 * (tick // 10 % 2)
    return picture


def leaves(picture, random, _tick):
    picture[:, :320] += random.integers(-10, 11, (45, 20)).repeat(16, 0).repeat(16, 1)
    return picture


def flashing(picture, _random, tick):
    return picture / (1 if tick % 4 else 8)


@pytest.mark.parametrize("unrest", [noise, clock, leaves, flashing])
def test_constant_change_is_learned_and_hides_nobody(unrest):
    gate, random = MotionGate(), np.random.default_rng(0)
    empty = backdrop((640, 720))

    def searches(picture, tick):
        changed = unrest(grey(picture).astype(float), random, tick)
        return opens(gate, changed.clip(0, 255).astype(np.uint8), tick / 10)

    opened = [searches(empty, tick) for tick in range(153)]
    assert sum(opened[73:]) <= 3
    assert searches(scene(empty.size, portrait(ADA, 2, 48)), 153)


def test_a_faint_speck_waits_and_the_smallest_face_does_not():
    gate, empty = MotionGate(), backdrop((1280, 720))
    speck = grey(empty).copy()
    speck[:16, :16] += 9
    pictures = grey(empty), speck, grey(scene(empty.size, portrait(ADA, 2, 36)))
    assert [opens(gate, each, 0) for each in pictures] == [True, False, True]


def test_a_picture_that_changes_everywhere_is_still_searched_often():
    gate, random = MotionGate(), np.random.default_rng(0)
    pictures = (random.integers(0, 256, (20, 30), np.uint8) for _ in range(200))
    opened = [opens(gate, p.repeat(8, 0).repeat(8, 1), n / 10) for n, p in enumerate(pictures)]
    assert sum(opened[100:]) >= 30


def test_a_stream_may_change_its_size():
    gate = MotionGate()
    assert all(opens(gate, grey(backdrop(size)), 0) for size in [(64, 48), (2, 2), (640, 480)])
