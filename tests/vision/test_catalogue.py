import numpy as np
import pytest

from scripts.make_impostor_table import impostor_pairs, table
from stillme.errors import ModelError
from stillme.matching.vectors import unit
from stillme.vision import find_model, list_models

MEASURED = ["sface", "bsif", "bsif-150", "bsif-2015"]


def test_every_model_is_found_by_its_name():
    assert all(find_model(spec.name) == spec for spec in list_models())
    assert find_model("external:mine").table is None
    for name in ("SFace", "external:", ""):
        with pytest.raises(ModelError, match="choose from sface, bsif"):
            find_model(name)


def test_signatures_differ_and_stay_as_galleries_have_stored_them():
    signatures = [find_model(name).signature(crop) for name in MEASURED for crop in (False, True)]
    assert len(set(signatures)) == len(signatures)
    assert signatures[0] == "fb143eea07838aa5/ee601b4f/detected"
    assert signatures[3] == "25c5c700b5d63a6e/63d4368e/cropped"


@pytest.mark.parametrize("name", MEASURED)
@pytest.mark.parametrize("cropped", [False, True])
def test_tables_tighten_as_the_rate_falls(name, cropped):
    measured = find_model(name).table_for(cropped)
    assert measured.rates[0] == 0.5
    assert measured.rates[-1] <= 1e-5
    assert (np.diff(measured.rates) < 0).all()
    assert (np.diff(measured.scores) > 0).all()


def test_a_table_holds_only_for_the_recipe_it_was_measured_on(tmp_path):
    (path := tmp_path / "mine.toml").write_text('base = "sface"\nint8 = false')
    same, sface = find_model(str(path)), find_model("sface")
    assert (same.signature(False), same.table) == (sface.signature(False), sface.table)
    path.write_text('base = "sface"\ncolour = "grey"')
    assert find_model(str(path)).table is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file = ", "Invalid value"),
        ("size = 112", "needs a file, or a base"),
        ('base = "other"', "base must be one of"),
        ('file = "a.onnx"\ncolor = "rgb"', "no key 'color'"),
        ('file = "a.onnx"\ncolour = "cmyk"', "colour must be one of"),
        ('file = "a.onnx"\nsize = "112"', "size must be of type int"),
        ('file = "a.onnx"\nsize = 100000', "size must be from"),
        ('file = "a.onnx"\nmean = [1, 2]', "one number or three"),
        ('file = "a.onnx"\ndeviation = 0', "deviation must be"),
    ],
)
def test_a_wrong_description_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ModelError, match=f"mine.toml.*{cause}"):
        find_model(str(path))


def test_label_errors_stay_out_of_a_table():
    chance = np.random.default_rng(0)
    people = np.repeat(np.arange(60), 5)
    truth = people.copy()
    truth[0], truth[people == 2] = 1, 3  # a misfiled photo, and one person under two names
    vectors = unit(chance.normal(size=(60, 256))[truth] + 0.4 * chance.normal(size=(300, 256)))
    pairs = impostor_pairs(vectors, people)
    assert not (pairs & (truth[:, None] == truth)).any()
    measured, scores = table(vectors, pairs), (vectors @ vectors.T)[pairs]
    assert len(scores) > 43_000
    for rate, score in zip(measured["rates"], measured["scores"], strict=True):
        assert 0.9 * rate < (scores > score).mean() <= rate
