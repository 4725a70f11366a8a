import pytest

from scripts.papers.page import Table, compare, render


def table(*cells, timed=False):
    return Table("EER", "A caption.", [["", *"AB"[: len(cells)]], ["`mdist`", *cells]], timed)


@pytest.mark.parametrize(
    ("written", "measured", "current"),
    [
        ("0.03 ± 0.10", "0.04 ± 0.09", True),
        ("0.03 ± 0.10", "0.08 ± 0.10", False),
        ("50.00", "50.90", True),
        ("50.00", "52.00", False),
        ("−1.00 [−2.00, +0.50]", "+1.00 [−2.00, +0.50]", False),
        ("yes", "**no**", False),
        ("0 of 25", "1 of 25", False),
    ],
)
def test_the_check_finds_a_cell_that_changed(written, measured, current):
    compared, differences = compare(render([table(written, "–")]), [table(measured)])
    assert (compared, not differences) == (1, current)


def test_a_cell_that_the_page_lacks_is_a_difference_and_times_are_not():
    page = render([table("1.00")])
    assert compare(page, [table("1.00", "2.00")])[1] == [
        "EER / `mdist` / B: the page has nothing, measured 2.00"
    ]
    assert compare(page, [table("9.00", timed=True)]) == (0, [])
