"""Galleries of 1 to 1,000,000 people: opening, deciding and updating, beside FAISS and k-means.

Vectors are synthetic, with six enrolled for each person. Galleries are built once in WORK.
Decisions are timed after the updates, in a gallery that is calibrated and has learned faces.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from stillme import Gallery, Visit

EACH, NEW_SIGHTINGS, FEW_SIGHTINGS, FRAMES, PROBES = 6, 1000, 10, 4, 100
OPEN = """
import json, sys, time
start = time.perf_counter()
from stillme import Gallery
Gallery(sys.argv[1]).identify([1.0] * int(sys.argv[2]), learn=False)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([time.perf_counter() - start, int(peak.split()[1]) / 1024]))
"""


class Population:
    def __init__(self, people, length):
        self.people, self.length, self._rng = people, length, np.random.default_rng(1)
        self._identities = np.random.default_rng(0).standard_normal((people, length), np.float32)

    def faces(self, who):
        noise = self._rng.standard_normal((len(who), self.length), np.float32)
        vectors = self._identities[who] + 0.6 * noise
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def visitors(self, count):
        who = self._rng.integers(self.people, size=count)
        return [f"p{person}" for person in who], self.faces(who)

    def visits(self, count):
        who = self._rng.integers(self.people, size=count)
        return [(f"p{person}", self.faces(np.full(FRAMES, person))) for person in who]

    def enrolled(self):
        for start in range(0, self.people, 500):
            who = np.repeat(np.arange(start, min(start + 500, self.people)), EACH)
            yield from zip((f"p{person}" for person in who), self.faces(who), strict=True)


def fresh_copy(work, population):
    built, copy = work / f"{population.people}x{population.length}.db", work / "copy.db"
    if not built.exists():
        model = "sface" if population.length == 128 else "bsif"
        with Gallery(partial := built.with_suffix(".partial"), model=model) as gallery:
            gallery.enroll_many(population.enrolled(), force=True)
        partial.rename(built)
    for log in work.glob("copy.db-*"):  # an interrupted run's, which would corrupt the new copy
        log.unlink()
    shutil.copy(built, copy)
    os.sync()
    return copy


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def first_answer(path, length):
    """Seconds from the start of a new process, and its peak memory in MB."""
    command = [sys.executable, "-c", OPEN, path, str(length)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def decisions(gallery, population):
    """Median milliseconds of each kind of call and of FAISS, in alternating blocks."""
    import faiss

    index = faiss.IndexFlatIP(population.length)
    for _ in range(EACH):
        index.add(population.faces(np.arange(population.people)))
    calls = {
        "identify": lambda name, frames: gallery.identify(frames[0]),
        "verify": lambda name, frames: gallery.verify(name, frames[0]),
        "refused": lambda name, frames: gallery.verify(name, frames[0][::-1]),
        "visit": lambda name, frames: gallery.identify(Visit(list(frames))),
        "faiss": lambda name, frames: index.search(frames[:1], 5),
    }
    times = {kind: [] for kind in calls}
    for _ in range(5):
        for kind, call in calls.items():
            times[kind] += [seconds(call, *visit) for visit in population.visits(PROBES // 5)]
    return {kind: 1000 * statistics.median(taken) for kind, taken in times.items()}


def same_decisions(gallery, population):
    """The share of answers that scoring everybody gives too, from clear faces to strangers'."""
    claims, faces = population.visitors(PROBES)
    strangeness = np.linspace(0, 2, PROBES, dtype=np.float32)[:, None]
    faces = faces + strangeness * faces[:, ::-1]
    names, same = gallery.names, []
    for claim, face in zip(claims, faces, strict=True):
        (scores,), (named,) = gallery.scores([face]), gallery.identify(face, learn=False)
        verified = gallery.verify(claim, face, learn=False)
        best = names[scores.argmax()], scores.max() > named.threshold
        passes = scores[names.index(claim)] > verified.threshold
        same += [(named.candidates[0].person, bool(named)) == best, bool(verified) == passes]
    return statistics.mean(map(float, same))


def update(gallery, population, count):
    """Seconds for an update of so many new sightings, and their vectors."""
    _, seen = population.visitors(count)
    start = datetime.now(UTC) - timedelta(minutes=10 * count)
    for number, vector in enumerate(seen):
        gallery.identify(vector, at=start + timedelta(minutes=10 * number))
    return seconds(gallery.update), seen


def kmeans_seconds(population, seen):
    """Over the same candidates as an update, started from each person's mean."""
    from sklearn.cluster import KMeans

    held = np.stack([vector for _, vector in population.enrolled()])
    means = held.reshape(population.people, EACH, -1).mean(1)
    kmeans = KMeans(population.people, init=means, n_init=1)
    return seconds(kmeans.fit, np.concatenate([held, seen]))


def measure(work, people, length):
    population = Population(people, length)
    path = fresh_copy(work, population)
    opening, memory = first_answer(path, length)
    with Gallery(path) as gallery:
        many, seen = update(gallery, population, NEW_SIGHTINGS)
        kmeans = kmeans_seconds(population, seen) if 10 <= people <= 10_000 else None
        few = [update(gallery, population, FEW_SIGHTINGS)[0] for _ in range(6)]
        ms, same = decisions(gallery, population), same_decisions(gallery, population)
    reopening, later_memory = first_answer(path, length)
    path.unlink()
    return {
        "People": f"{people:,}",
        "Values": f"{length:,}",
        "Open, s (after learning)": f"{opening:.2f} ({reopening:.2f})",
        "Memory, MB (after learning)": f"{memory:,.0f} ({later_memory:,.0f})",
        "`identify`, ms": f"{ms['identify']:.2f}",
        "FAISS, ms": f"{ms['faiss']:.2f} ({ms['faiss'] / ms['identify']:.1f}x)",
        "`verify`, ms (refused)": f"{ms['verify']:.2f} ({ms['refused']:.2f})",
        f"Visit of {FRAMES}, ms": f"{ms['visit']:.2f}",
        "Same decisions": f"{same:.1%}",
        f"`update` of {FEW_SIGHTINGS}, s (worst)": f"{statistics.median(few):.2f} ({max(few):.2f})",
        f"`update` of {NEW_SIGHTINGS:,}, s": f"{many:.2f}",
        "k-means, s": f"{kmeans:.2f} ({kmeans / many:.1f}x)" if kmeans else "",
    }


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--people", type=int, nargs="*", default=[1, 1000, 10_000, 100_000])
    parser.add_argument("--bsif-people", type=int, nargs="*", default=[100])
    arguments = parser.parse_args(argv)
    arguments.work.mkdir(parents=True, exist_ok=True)
    sizes = [(people, 128) for people in arguments.people]
    sizes += [(people, 36_864) for people in arguments.bsif_people]
    for number, size in enumerate(sizes):
        row = measure(arguments.work, *size)
        if not number:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
