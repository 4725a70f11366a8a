import csv
import shutil
import unicodedata
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillme.errors import InputError
from stillme.vision.datasets import read_dataset


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(folder, content, **options):
    (folder / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_dataset(folder / "list.csv", **options)


@pytest.mark.parametrize("written", ["1,042", "1.042", "1 042", "123\xa0456", "1'042.00", "#N/A"])
def test_a_person_that_a_spreadsheet_has_spoiled_is_not_guessed(tmp_path, written):
    with pytest.raises(InputError, match=r"line 2: .* is a (number with a thousands|formula)"):
        listed(tmp_path, f"path;person\na.jpg;{written}")


def test_other_staff_numbers_are_read(tmp_path):
    numbers = {"1042,00": "1042", "7.0": "7", "007": "007", "12.345.678": "12.345.678"}
    rows = "".join(f"a.jpg;{written}\n" for written in numbers)
    assert listed(tmp_path, f"path;person\n{rows}").names == list(numbers.values())


def test_a_folder_is_read_in_natural_order_without_its_junk(tmp_path, orl):
    touch(tmp_path, "Ada/10.jpg", "Ada/2.JPG", "ada /old/1.png", "Ada/._2.JPG", "Ada/notes.txt")
    touch(tmp_path, "Ada/@eaDir/2.JPG/thumb.jpg", "__MACOSX/Ada/1.jpg", "train/1.webp", "loose.jpg")
    shutil.copy(orl(1, 1), tmp_path / "Ada" / "subject01.happy")
    (tmp_path / "Ada" / "loop").symlink_to(tmp_path)
    (tmp_path / "Empty").mkdir()
    dataset = read_dataset(tmp_path)
    assert [p.name for p in dataset.photos] == ["2.JPG", "10.jpg", "subject01.happy", "1.png"]
    assert dataset.names == ["Ada"] * 4
    assert (dataset.other_files, dataset.other_folders) == (3, 5)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ((), "no photos"),
        (("ada.jpg", "bob.jpg"), "2 photos but no person's folder"),
        (("train/Ada/1.jpg", "test/Ada/2.jpg"), "person folders of its own"),
    ],
)
def test_a_folder_of_another_shape_is_explained(files, cause, tmp_path):
    touch(tmp_path, *files)
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "path,person\na/1.jpg,Zoë\nb.jpg,007\n",
        "\ufeffPATH;Person \r\na\\1.jpg;Zoë \r\n\r\n;\r\nb.jpg;007\r\n",
        "sep=;\nStaff, by name;;\n\n;Name;File name;Note\n;Zoë;a/1.jpg;x,y\n;007;b.jpg",
        'person\tpath\tname\r"Zoë"\ta/1.jpg\tx\rperson\tpath\tname\r007\tb.jpg\ty\t\t',
        'path, person, note\n./a/1.jpg, "Zoë", "two\nlines"\nb.jpg, 007',
    ],
)
def test_lists_from_spreadsheets_read_alike(text, tmp_path):
    dataset = listed(tmp_path, text)
    assert dataset.names == ["Zoë", "007"]
    assert dataset.photos == [tmp_path / "a" / "1.jpg", tmp_path / "b.jpg"]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("é李,;\"'|=#", min_size=1), min_size=1), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(tmp_path_factory, names, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [("path", "person"), *(("a.jpg", name) for name in names)]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert read_dataset(path).names == names


def test_a_staff_number_that_became_a_fraction_is_the_same_person(tmp_path):
    assert listed(tmp_path, "path,person\na.jpg,1001.0\nb.jpg,1001").names == ["1001"] * 2


def test_a_path_is_found_whichever_way_its_accents_are_stored(tmp_path):
    touch(tmp_path, unicodedata.normalize("NFD", "zoë.jpg"))
    assert listed(tmp_path, "path,person\nzoë.jpg,Zoë").photos[0].exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.jpg,Ada", "no header row"),
        ("path,person\n", "lists no photos"),
        ("path,person\na.jpg,1.23457E+11", "line 2.*rounded"),
        ("path,person\n\na.jpg,", "line 3 has no person"),
        ("path,person\na.jpg,King, Ada", "line 2 has 3 cells"),
        ('path,person\na.jpg,"Ada\nb.jpg,Bob', "line 2.*quotes"),
        ("path,person\na.jpg,Zoë".encode("cp1252"), "CSV UTF-8"),
        ("path,person\na.jpg,Ada".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_faulty_list_is_explained(content, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        listed(tmp_path, content)


def with_dates(folder, *cells, **options):
    rows = "".join(f"a.jpg;Ada;{cell}\n" for cell in cells)
    return listed(folder, f"path;person;date\n{rows}", **options)


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024-02-01T01:00+01:00", "2024/2/1 00:00", "2024:02:01 00:00:00"),
        ("01.02.2024", "1 Feb 2024", "February 1, 2024 12:00 AM"),
        ("01/02/2024", "25/12/2024"),
        ("2/1/2024", "12/25/2024"),
        ("2/1/24", "12/25/24"),
    ],
)
def test_dates_that_can_be_read_one_way(cells, tmp_path):
    dataset = with_dates(tmp_path, *cells)
    assert dataset.dated
    moments = [datetime.fromtimestamp(value, UTC).isoformat()[:16] for value in dataset.order]
    assert moments == ["2024-12-25T00:00" if "25" in c else "2024-02-01T00:00" for c in cells]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("2024-01-01", "01/02/2024"), "line 3: '01/02/2024' may have its day or its month first"),
        (("25/12/2024", "12/25/2024"), "line 3: cannot read"),
        (("24/02/01",), "may have"),
        (("1", "1.234"), "thousands"),
        (("1", "soon"), "not a number"),
        (("10:30",), "cannot read"),
        (("1", ""), "line 3 has no order"),
    ],
)
def test_an_ambiguous_order_is_not_guessed(cells, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        with_dates(tmp_path, *cells)
    assert with_dates(tmp_path, *cells, for_evaluation=False).order is None


def test_numbers_order_as_numbers(tmp_path):
    assert with_dates(tmp_path, "10", "9", "2,5").order.tolist() == [10, 9, 2.5]


def test_vectors_with_names_dates_and_sources(tmp_path):
    dates = np.array(["1970-01-02", "1970-01-01"], "datetime64[D]")
    names = np.array(["Zoë".encode(), "ZOË".encode()])
    np.savez(tmp_path / "a.npz", vectors=np.eye(2), names=names, order=dates, source=["a", "b"])
    dataset = read_dataset(tmp_path / "a.npz")
    assert (dataset.names, dataset.sources) == (["Zoë", "Zoë"], ["a", "b"])
    assert (dataset.order.tolist(), dataset.dated) == ([86_400, 0], True)
    assert dataset.vectors.dtype == np.float32


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.eye(2)}, "but has: x"),
        ({"vectors": np.ones(2), "person": ["a", "b"]}, r"shape \(2,\)"),
        ({"vectors": np.eye(2), "person": ["a"]}, "each of the 2 vectors"),
        ({"vectors": np.eye(2), "person": np.array(["a", "b"], object)}, "pickled"),
        ({"vectors": np.eye(2), "person": [1, 2], "order": [1, np.nan]}, "row 2 has no order"),
    ],
)
def test_faulty_vectors_are_explained(arrays, cause, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path / "a.npz")


def test_a_cut_file_of_vectors_is_explained(tmp_path):
    np.savez(path := tmp_path / "a.npz", vectors=np.eye(50), person=np.arange(50))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        read_dataset(path)


def test_an_id_that_numbers_the_photos_splits_nobody(tmp_path):
    (path := tmp_path / "list.csv").write_text("id,path,name\n1,a,Ada\n2,b,Ada\n3,c,Bo\n4,d,Bo")
    dataset = read_dataset(path)
    assert (dataset.names, dataset.details) == (["Ada", "Ada", "Bo", "Bo"], {})


def test_groups_and_splits_are_read_as_spreadsheets_write_them(tmp_path):
    rows = ["path;person; Group ;Split 1;split_2", "a;Ada;Young ;enrol;1", "b;Ada;young;;2"]
    (file := tmp_path / "list.csv").write_text("\n".join([*rows, "c;Bo;3,0;test", "d;Cy;;1;"]))
    dataset = read_dataset(file)
    assert dataset.groups == ["Young", "Young", "3", ""]
    assert dataset.splits == {"Split 1": ["enrol", "", "test", "1"], "split_2": ["1", "2", "", ""]}
    assert read_dataset(file, for_evaluation=False).details["Bo"]["Group"] == "3,0"


@pytest.mark.parametrize("heading", ["group", "split"])
def test_a_repeated_group_or_split_column_stops_only_an_evaluation(tmp_path, heading):
    (file := tmp_path / "list.csv").write_text(f"path,person,{heading},{heading}\na,Ada,1,2")
    with pytest.raises(InputError, match=heading):
        read_dataset(file)
    assert read_dataset(file, for_evaluation=False).names == ["Ada"]


@pytest.mark.parametrize(
    ("group", "read"), [([True, False], ["True", "False"]), ([1.0, np.nan], ["1", ""])]
)
def test_an_array_of_groups_may_hold_flags_or_numbers(tmp_path, group, read):
    np.savez(file := tmp_path / "set.npz", vectors=np.eye(2), person=[1, 2], group=group)
    assert read_dataset(file).groups == read
