from datetime import UTC, datetime

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from stillme import Gallery
from stillme.evaluation import Options
from stillme.evaluation.geometry import shorten
from stillme.evaluation.protocols import START, draw
from stillme.evaluation.simulation import Simulation
from stillme.evaluation.trial import Trial
from stillme.matching.vectors import unit
from stillme.policies import POLICIES, find_policy
from tests.evaluation.sets import load, write_set


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return load(write_set(tmp_path_factory.mktemp("set") / "set.npz", noise=0.8), "sface")


@pytest.mark.parametrize("name", [name for name in POLICIES if find_policy(name).capped])
def test_a_simulation_and_a_real_gallery_end_with_the_same_templates_and_scores(faces, name):
    options, policy = Options(guarded=True), find_policy(name)
    split = draw(faces, "drift", 3, 0, options)
    simulation = Simulation(faces, faces.vectors, split, policy, policy.scorer, 3, options)
    run = simulation.run()

    raw, times = faces.vectors * faces.lengths[:, None], split.times()
    later = datetime.now(UTC).timestamp() // 86_400 * 86_400 + 86_400 * 2 - START // 86_400 * 86_400
    with Gallery(":memory:", policy=name, max_templates=3) as gallery:
        for member, face in enumerate(split.enrolled):
            gallery.enroll(str(member), raw[face])
        for batch in split.batches:
            for face in batch:
                gallery.identify(raw[face], at=datetime.fromtimestamp(times[face] + later, UTC))
            gallery.update()
        real = [template for who in gallery.names for template in gallery.templates(who)]
        scores = gallery.scores(raw[split.tests[-1]])

    holdings = simulation.gallery.holdings.take(simulation.gallery.holdings.in_use)
    assert [int(template.person) for template in real] == holdings.person.tolist()
    assert np.allclose([template.vector for template in real], holdings.vectors, atol=1e-3)
    assert np.allclose(scores, run.trace.tests[-1].scores, atol=5e-3)
    assert any(template.learned for template in real) == (name != "frozen")


def test_shortening_keeps_every_dot_product_even_of_repeated_photos():
    vectors = unit(np.random.default_rng(0).random((30, 500), np.float32))
    vectors[7] = vectors[3]
    rows = np.arange(2, 30)
    short = shorten(vectors, rows)
    assert short.shape == (30, 27)
    assert np.allclose(short[rows] @ short[rows].T, vectors[rows] @ vectors[rows].T, atol=1e-5)


@pytest.mark.parametrize("name", ["anchored", "kmeans", "pca", "risk", "mean"])
def test_shortened_runs_give_the_same_scores_and_true_storage_but_no_times(tmp_path, name):
    faces = load(write_set(tmp_path / "long.npz", length=600, noise=2.5))
    whole, short = (
        Trial(faces, "paper", 2, Options(runs=1, full_length_runs=n))
        .outcome(find_policy(name))
        .runs[0]
        for n in (1, 0)
    )
    assert np.array_equal(whole.trace.kept, short.trace.kept)
    # For long vectors, anchored finds its leading directions with an approximate solver.
    tolerance = 1e-2 if name == "anchored" else 1e-4
    assert np.allclose(whole.trace.counted.scores, short.trace.counted.scores, atol=tolerance)
    assert short.result.template_bytes == short.result.templates * 600 * 4
    assert np.isnan(short.result.match_seconds)
    assert not np.isnan(whole.result.match_seconds)


def test_impostors_are_counted_before_and_after_selection(tmp_path):
    faces = load(write_set(tmp_path / "noisy.npz", length=16, noise=1))
    trial = Trial(faces, "drift", 2, Options(runs=1))
    hoarding, choosing = (
        trial.outcome(find_policy(name + "+far=0.2")).runs[0] for name in ("self-update", "mdist")
    )
    wrong = trial.splits[0].owner[hoarding.trace.kept] != hoarding.trace.keepers
    assert hoarding.result.impostors == hoarding.result.impostors_before == wrong.mean() > 0
    assert choosing.cycles[1].impostors_before == hoarding.cycles[1].impostors
    assert choosing.cycles[1].impostors < choosing.cycles[1].impostors_before


def test_errors_in_force_use_the_matchers_own_threshold(faces):
    options, policy = Options(false_accept_rate=0.1), find_policy("frozen")
    split = draw(faces, "drift", 3, 0, options)
    simulation = Simulation(faces, faces.vectors, split, policy, policy.scorer, 3, options)
    run = simulation.run()
    _, owner, scores = run.trace.counted
    accepted = scores > simulation.gallery.matcher().threshold(0.1).value
    genuine = owner[:, None] == np.arange(scores.shape[1])
    assert run.result.fmr_in_force == pytest.approx(accepted[~genuine].mean())
    assert run.result.fnmr_in_force == pytest.approx(1 - accepted[genuine].mean())


def test_a_trial_keeps_blas_to_one_thread_which_a_busy_machine_needs(faces):
    threads = set()

    def note():  # NumPy's and SciPy's, not OpenCV's
        blas = ThreadpoolController().select(user_api="blas")
        threads.update(each.num_threads for each in blas.lib_controllers if "scipy" in each.prefix)

    with threadpool_limits(2):
        Trial(faces, "drift", 3, Options(runs=1)).outcome(find_policy("frozen"), after_run=note)
    assert threads == {1}
