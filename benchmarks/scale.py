"""Galleries of 1 to 1,000,000 people: opening, deciding and updating, beside FAISS and k-means.

Vectors are synthetic, with six enrolled for each person. Galleries are built once in WORK.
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

from stillme import Gallery

EACH, NEW_SIGHTINGS, PROBES = 6, 1000, 300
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
    shutil.copy(built, copy)
    os.sync()
    return copy


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def decisions(gallery, population):
    """Median milliseconds of identify, verify and FAISS, in alternating blocks."""
    import faiss

    index = faiss.IndexFlatIP(population.length)
    for _ in range(EACH):
        index.add(population.faces(np.arange(population.people)))
    calls = (
        lambda name, probe: gallery.identify(probe),
        gallery.verify,
        lambda name, probe: index.search(probe[None], 5),
    )
    times = [[], [], []]
    for _ in range(5):
        visitors = list(zip(*population.visitors(PROBES // 5), strict=True))
        for call, taken in zip(calls, times, strict=True):
            taken += [seconds(call, *visitor) for visitor in visitors]
    return [1000 * statistics.median(taken) for taken in times]


def update(gallery, population):
    """Seconds for an update of new sightings, and for k-means over the same candidates."""
    gallery.purge()
    _, seen = population.visitors(NEW_SIGHTINGS)
    start = datetime.now(UTC) - timedelta(days=7)
    for number, vector in enumerate(seen):
        gallery.identify(vector, at=start + timedelta(minutes=10 * number))
    ours = seconds(gallery.update)
    if not 10 <= population.people <= 10_000:
        return ours, None
    from sklearn.cluster import KMeans

    held = np.stack([vector for _, vector in population.enrolled()])
    means = held.reshape(population.people, EACH, -1).mean(1)
    kmeans = KMeans(population.people, init=means, n_init=1)
    return ours, seconds(kmeans.fit, np.concatenate([held, seen]))


def measure(work, people, length):
    population = Population(people, length)
    path = fresh_copy(work, population)
    command = [sys.executable, "-c", OPEN, path, str(length)]
    opening, memory = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    with Gallery(path) as gallery:
        identify, verify, flat = decisions(gallery, population)
        ours, kmeans = update(gallery, population)
    path.unlink()
    cells = [
        *(f"{people:,}", f"{length:,}", f"{opening:.2f}", f"{memory:,.0f}"),
        *(f"{identify:.2f}", f"{verify:.2f}", f"{flat:.2f}", f"{flat / identify:.1f}x"),
        *(f"{ours:.2f}", f"{kmeans:.2f} ({kmeans / ours:.1f}x)" if kmeans else ""),
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--people", type=int, nargs="*", default=[1, 1000, 10_000, 100_000])
    parser.add_argument("--bsif-people", type=int, nargs="*", default=[100])
    arguments = parser.parse_args(argv)
    arguments.work.mkdir(parents=True, exist_ok=True)
    print(
        "| People | Values | Open, s | Memory, MB | `identify`, ms | `verify`, ms | FAISS, ms "
        "| Against FAISS | `update`, s | k-means, s |\n" + "|---" * 10 + "|"
    )
    for length, sizes in ((128, arguments.people), (36_864, arguments.bsif_people)):
        for people in sizes:
            measure(arguments.work, people, length)


if __name__ == "__main__":
    main()
