"""Leave out each part of the default policy in turn, and measure what is lost.

    python -m benchmarks.ablation SCENARIO.npz... [--seeds N] [--takeover CLEAN.npz]
    python -m benchmarks.ablation SCENARIO.npz --updates 200

A scenario holds SFace `vectors`, and for each its `person` and its `order` in time; `least`, the
photos that a member needs; `members`, or 0 for three quarters of those people; and optionally
`portraits` to enrol from and a `camera` for each vector.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stillme.matching.protocol import NOBODY, Columns
from stillme.matching.vectors import ranks_within, unit
from stillme.policies.anchored import Anchored
from stillme.policies.anchored.recipe import Recipe
from stillme.policies.rehearsal import Rehearsal
from stillme.records import Settings
from stillme.vision import find_model

RATE, BATCHES, FIRST_COUNTED = 0.001, 6, 2
VARIANTS = {
    "everything": Recipe(),
    "no lens": Recipe(lens=False),
    "no within-person dimming": Recipe(within=False),
    "no source shifts": Recipe(shifts=False),
    "no rival discount": Recipe(rivalry=0),
    "no groups": Recipe(groups=False),
    "no probation": Recipe(probation=False),
    "no margin": Recipe(margin=0),
    "no usual likeness": Recipe(tolerance=np.inf),
    "no trend": Recipe(recency=0),
    "no leash": Recipe(leashed=False),
}


@dataclass(frozen=True)
class Stream:
    """One portrait for each member, then sightings in order of batch."""

    vectors: np.ndarray
    owner: np.ndarray
    source: np.ndarray
    batch: np.ndarray  # -1 for a portrait


class Errors(NamedTuple):
    """In percent."""

    missed: float  # FNMR at FMR 0.1%
    strangers_named: float
    wrongly_learned: float


def draw(path: Path, seed: int) -> Stream:
    data, random = dict(np.load(path)), np.random.default_rng(seed)
    person, photos = data["person"].astype(np.int64), np.bincount(data["person"])
    regulars = random.permutation(np.flatnonzero(photos >= data["least"]))
    members = regulars[: int(data["members"]) or len(regulars) * 3 // 4]
    number = np.full(len(photos), NOBODY)
    number[members] = np.arange(len(members))
    owner, place = number[person], ranks_within(person, -data["order"] - random.random(len(person)))

    enrolled = owner != NOBODY
    progress = (place - enrolled + random.random(len(person))) / (photos[person] - enrolled)
    portrait = enrolled & (place == 0)
    batch = np.where(portrait, -1, progress * BATCHES).astype(int)
    vectors = np.where(portrait[:, None], data.get("portraits", data["vectors"]), data["vectors"])
    rows = np.lexsort((np.where(portrait, owner, random.random(len(person))), batch))
    source = data.get("camera", np.zeros(len(person), int)).astype(str)
    return Stream(vectors[rows], owner[rows], source[rows], batch[rows])


def start(recipe: Recipe, vectors: np.ndarray, people: int, buffer: int = 5000) -> Rehearsal:
    ids, ones = np.arange(len(vectors)), np.ones(len(vectors), np.float32)
    pool = Columns(ids, unit(vectors.astype(np.float32)), ones, ones, 600.0 * ids)
    policy, settings = Anchored(recipe), Settings(max_sightings=buffer)
    gallery = Rehearsal(policy, policy.scorer, pool, settings, find_model("sface").table)
    gallery.enroll(ids[:people], ids[:people])
    return gallery


def learn(gallery: Rehearsal, rows: np.ndarray, sources: np.ndarray | str = "") -> None:
    gallery.see(rows, sources=sources)
    snapshot = gallery.snapshot()
    gallery.apply(snapshot, gallery.policy.update(snapshot, gallery.state))


def attempts(gallery: Rehearsal, stream: Stream, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's scores, and whether `identify` would give it a name."""
    matcher = gallery.matcher()
    scores, named = np.zeros((len(rows), gallery.holdings.people)), np.zeros(len(rows), bool)
    for source in np.unique(stream.source[rows]).tolist():
        here = stream.source[rows] == source
        scores[here] = matcher.scores(gallery.pool.vectors[rows[here]], source)
        named[here] = scores[here].max(1) > matcher.threshold(RATE, source, identify=True).value
    return scores, named


def errors(
    gallery: Rehearsal, stream: Stream, rows: np.ndarray, scores: np.ndarray, named: np.ndarray
) -> Errors:
    genuine = stream.owner[rows, None] == np.arange(scores.shape[1])
    missed = scores[genuine] <= np.quantile(scores[~genuine], 1 - RATE)
    wrong = (stream.owner[gallery.held] != gallery.holdings.person)[~gallery.holdings.enrolled]
    shares = (missed, named[stream.owner[rows] == NOBODY], wrong)
    return Errors(*(100 * share.sum() / max(len(share), 1) for share in shares))


def play(recipe: Recipe, stream: Stream) -> Errors:
    """Each batch is scored before it is learned from."""
    gallery, counted = start(recipe, stream.vectors, int((stream.batch < 0).sum())), []
    for batch in range(BATCHES):
        rows = np.flatnonzero(stream.batch == batch)
        if batch >= FIRST_COUNTED:
            counted.append((rows, *attempts(gallery, stream, rows)))
        learn(gallery, rows, stream.source[rows])
    return errors(gallery, stream, *map(np.concatenate, zip(*counted, strict=True)))


def takeover(recipe: Recipe, path: Path, trials: int = 60, steps: int = 24) -> float:
    """Percent of a stranger's faces accepted after sightings slid from a member's to theirs."""
    data, random, accepted = dict(np.load(path)), np.random.default_rng(0), []
    regulars = np.flatnonzero(np.bincount(data["person"]) >= 20)
    people = [unit(data["vectors"][data["person"] == who].astype("f4")) for who in regulars]
    share = np.linspace(0, 1, steps, dtype=np.float32)[:, None]
    for _ in range(trials):
        stranger, *members = (people[who] for who in random.permutation(len(people))[:20])
        own, foreign = (np.resize(some, (steps, 128)) for some in (members[0][1:], stranger[5:]))
        vectors = np.vstack([*(faces[0] for faces in members), (1 - share) * own + share * foreign])
        gallery = start(recipe, vectors, len(members))
        for row in range(len(members), len(vectors)):
            learn(gallery, np.array([row]))
        matcher = gallery.matcher()
        accepted.append(matcher.scores(stranger[:5])[:, 0] > matcher.threshold(RATE).value)
    return 100 * float(np.mean(accepted))


def ablate(paths: list[Path], seeds: int, clean: Path | None) -> None:
    """A scenario with few attempts by members is drawn four times as often."""
    draws = {}
    for path in paths:
        few = (draw(path, 0).owner != NOBODY).sum() < 1000
        draws[path.stem] = [draw(path, seed) for seed in range(seeds * (4 if few else 1))]
    heads = [
        "",
        *draws,
        "most strangers named",
        "mean wrongly learned",
        *["takeover"] * bool(clean),
    ]
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for name, recipe in VARIANTS.items():
        each = np.array([np.mean([play(recipe, s) for s in some], 0) for some in draws.values()])
        figures = [
            *each[:, 0],
            each[:, 1].max(),
            each[:, 2].mean(),
            *([takeover(recipe, clean)] if clean else []),
        ]
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


def endure(path: Path, updates: int) -> None:
    """Many small updates with a buffer that overflows, tested all along on the last batch."""
    stream = draw(path, 0)
    gallery = start(Recipe(), stream.vectors, int((stream.batch < 0).sum()), buffer=1000)
    test = np.flatnonzero(stream.batch == BATCHES - 1)
    visits = np.flatnonzero((stream.batch >= 0) & (stream.batch < BATCHES - 1))
    for done, rows in enumerate(np.array_split(visits, updates), 1):
        learn(gallery, rows, stream.source[rows])
        if done % max(updates // 5, 1) == 0:
            found = errors(gallery, stream, test, *attempts(gallery, stream, test))
            print(
                f"{path.stem} after {done}:", *(f"{k} {v:.1f}" for k, v in found._asdict().items())
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--takeover", type=Path, help="a scenario of clean photos")
    parser.add_argument("--updates", type=int, help="watch errors over this many updates instead")
    options = parser.parse_args()
    if not options.updates:
        ablate(options.scenarios, options.seeds, options.takeover)
    for path in options.scenarios if options.updates else ():
        endure(path, options.updates)


if __name__ == "__main__":
    main()
