"""What a visit gains over a single frame, on real webcam video made small and compressed.

python -m benchmarks.visits NUAA_CLIENT_RAW_FOLDER

The frames are the live sequences of the NUAA Photograph Imposter Database (Tan, Li, Liu and
Jiang, 2010), named PERSON_GLASSES_PLACE_SESSION_NUMBER.jpg.
"""

import argparse
import tempfile
from collections import defaultdict
from copy import deepcopy
from pathlib import Path
from queue import Queue
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks import scenes
from stillme import Gallery, Visit
from stillme.jobs.video import VideoSource
from stillme.jobs.video.deciding import Decider
from stillme.jobs.video.follower import Follower
from stillme.vision import FaceReader, find_model
from tests.support.videos import write_video

FPS, FRAMES, CLIPS = 10, 30, 2  # a clip's frames, and the most clips of a session
CAMERAS = {"fair": ((160, 120), "30"), "poor": ((128, 96), "35")}  # size, and x264's CRF
RATES, ENROLMENTS = (0.001, 0.01), 3
METHODS = ("any one frame", "the best frame", "one Visit", "watch")


class Clip(NamedTuple):
    person: str
    session: str
    reports: list  # the looks that came due together, frame by frame


def sessions_in(folder):
    """{person: {session: frames in order}}"""
    people = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*/*.jpg"), key=lambda p: (p.stem[:13], int(p.stem[14:]))):
        person, _, _, session, _ = path.stem.split("_")
        people[person][session].append(path)
    return people


def followed(video, reader):
    """Every look that `watch` would take, if none of them named anybody."""
    reports = Queue()
    Follower(VideoSource.parse(str(video)), reader, FPS, None, reports, print).start()
    while (report := reports.get()).looks:
        yield report.looks
    if report.failure:
        raise report.failure


def filmed(people, reader, size, crf):
    with tempfile.TemporaryDirectory() as folder:
        for person, sessions in people.items():
            for session, frames in sessions.items():
                count = min(len(frames) // FRAMES, CLIPS)
                for start in np.linspace(0, len(frames) - FRAMES, count).astype(int):
                    pictures = (
                        scenes.with_noise(Image.open(path).resize(size), seed)
                        for seed, path in enumerate(frames[start : start + FRAMES])
                    )
                    video = Path(folder) / "clip.mp4"
                    write_video(video, pictures, fps=FPS, preset="veryfast", crf=crf, threads="1")
                    yield Clip(person, session, list(followed(video, reader)))


def enrolments(people, reader):
    """For each round, {person: (session, face)}: an undegraded frame, of each session in turn."""
    for turn in range(ENROLMENTS):
        chosen = {}
        for person, sessions in people.items():
            session = sorted(sessions)[turn % len(sessions)]
            later = sessions[session][len(sessions[session]) * turn // ENROLMENTS :]
            faces = (face for path in later for face in reader.read(path, limit=1))
            chosen[person] = session, next(face for face in faces if not face.flaw)
        yield chosen


def names_given(gallery, clip, rate):
    """For each method, the names of each of its tries."""

    def identify(sample):
        return {gallery.identify(sample, learn=False, false_accept_rate=rate)[0].person}

    choices = list(dict.fromkeys(c for r in clip.reports for look in r for c in look.choices))
    if not choices:
        return [[{None}]] * len(METHODS)
    decider = Decider(gallery, "clip", learn=False, false_accept_rate=rate)
    events = [event for looks in deepcopy(clip.reports) for event in decider(looks)]
    return [
        [identify(choice.face) for choice in choices],
        [identify(max(choices, key=lambda choice: choice.merit).face)],
        [identify(Visit(choice.face for choice in choices))],
        [{event.match.person for event in events}],
    ]


def errors(clips, enrolled):
    """{(rate, group): clips × methods}. Each person is a stranger to a gallery of the rest."""
    found = defaultdict(list)
    for chosen in enrolled:
        for absent in (None, *chosen):
            with Gallery(":memory:", false_accept_rate=max(RATES), threads=1) as gallery:
                for person in sorted(chosen.keys() - {absent}):
                    gallery.enroll(person, chosen[person][1], force=True)
                for clip in (clip for clip in clips if absent in (None, clip.person)):
                    same = clip.session == chosen[clip.person][0]
                    group = "strangers" if absent else "same" if same else "other"
                    for rate in RATES:
                        wrong = [
                            [bool(n - {None}) if absent else clip.person not in n for n in tries]
                            for tries in names_given(gallery, clip, rate)
                        ]
                        found[rate, group].append([np.mean(each) for each in wrong])
    return found


def show(camera, found):
    groups = {
        "other": "missed, enrolled in another session",
        "same": "missed, enrolled in the same session",
        "strangers": "strangers named",
    }
    for rate in RATES:
        for group, title in groups.items():
            shares = " | ".join(f"{share:.1%}" for share in np.mean(found[rate, group], 0))
            tries = len(found[rate, group])
            print(f"| {camera} | {rate:.1%} | {title} | {tries} | {shares} |", flush=True)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("frames", type=Path, help="NUAA's ClientRaw, a folder of person folders")
    people = sessions_in(parser.parse_args(argv).frames)
    reader = FaceReader(find_model("sface"), threads=1)
    enrolled = list(enrolments(people, reader))
    print(f"| Camera | Rate | Error | Tries | {' | '.join(METHODS)} |")
    print("|---|--:|---|--:|" + "--:|" * len(METHODS))
    for camera, (size, crf) in CAMERAS.items():
        show(camera, errors(list(filmed(people, reader, size, crf)), enrolled))


if __name__ == "__main__":
    main()
